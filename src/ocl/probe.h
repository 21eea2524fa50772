/* The probe process: reports the platforms and devices of the one driver that the loader's
 * variables name, then exits.
 *
 *   in:  {"library", "contexts"}
 *   out: "library" {"path"}; "platform", then its "device"s and its "contexts", for each platform;
 *        "problem" where something fails; "done" at the end */
#pragma once

_Noreturn void probe_main(void);
