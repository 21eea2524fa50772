/* The engine process: runs workloads on one device, one at a time (model/engine_protocol.h), until
 * the owner closes its socket. The main thread listens to the owner; the worker thread owns the
 * context and the queue. */
#pragma once

_Noreturn void engine_main(void);
