/* What NVIDIA's driver says that a card needs: the values of METRIC_RECOVERY_ACTION. It is a state,
 * which goes back to none once the remedy has been applied. Newer drivers may give higher values.
 */
#pragma once

enum recovery_action {
    RECOVERY_NONE = 0,
    RECOVERY_RESET = 1,
    RECOVERY_REBOOT = 2,
    RECOVERY_DRAIN_P2P = 3,       /* stop all traffic between cards, and then ask again */
    RECOVERY_DRAIN_AND_RESET = 4, /* running work may finish first */
};
