/* The probe: reports the platforms and devices of the one driver that the loader's variables name
 * (model/probe_protocol.h). */
#pragma once

void probe_report(void);
