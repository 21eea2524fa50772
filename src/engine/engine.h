/* The engine process: runs workloads on one device, one at a time, until the server closes its
 * socket. The main thread listens to the server; the worker thread owns the context and the queue.
 *
 *   in:  "run" {"device", "workload", "params", "seed", "free_bytes", "background"}; "cancel"
 *   out: "progress" {"fraction", "loaded"}, which also shows that it is alive;
 *        one "result" for each run */
#pragma once

_Noreturn void engine_main(void);
