/* The sampler process: streams the readings of one source's cards until the monitor closes its
 * socket. protocol.h has the messages. */
#pragma once

_Noreturn void sampler_main(void);
