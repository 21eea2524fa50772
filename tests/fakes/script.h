/* A fake library takes its orders from a JSON file beside it: libfoo.so reads libfoo.so.json. A
 * test copies the library to have several, and rewrites the file to change a fault while it runs.
 */
#pragma once

#include <cjson/cJSON.h>
#include <stdbool.h>

/* The file as it is now. The tree stays valid through the next few changes. */
const cJSON *script(void);

const cJSON *script_item(const cJSON *object, const char *key);
bool script_flag(const cJSON *object, const char *key);
double script_number(const cJSON *object, const char *key, double fallback);
const char *script_text(const cJSON *object, const char *key); /* "" if absent */

/* Aborts or hangs if "abort" or "hang" names this call, sleeps for "delay": {call: seconds}, and
 * returns "errors": {call: code}, or 0. With "gate": {call: path}, if that file is there, it gives
 * the file one byte and waits until it is gone. */
int script_fault(const cJSON *object, const char *call);
