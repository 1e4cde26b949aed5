/* A profiler that logs ranges. With ROCTX it is AMD's library, and otherwise an NVTX injection library, which
 * declines to start if REFUSES is defined. */
#include <stddef.h>
#include <stdint.h>

#include "log.h"

void roctxMarkA(const char *label) { note("mark %s", label); }
int roctxRangePushA(const char *label) { return note("push %s", label), 0; }
int roctxRangePop(void) { return note("pop"), 0; }
uint64_t roctxRangeStartA(const char *label) { return note("start %s", label), UINT64_MAX; }
void roctxRangeStop(uint64_t range) { note("stop %d", range == UINT64_MAX); }

#ifndef ROCTX
typedef void (*Function)(void);
typedef struct { size_t size; int (*module_table)(int, Function ***, unsigned *); } Callbacks;
typedef struct { size_t size; uint32_t version, reserved; void (*set_version)(uint32_t); } Version;

static void unexpected(void) { note("the wrong slot was called"); }

int InitializeInjectionNvtx2(const void *(*export_table)(uint32_t)) {
    const Callbacks *callbacks = export_table(1);
    const Version *version = export_table(3);
    Function **table;
    unsigned size;
    if (callbacks->size != sizeof *callbacks || version->size != sizeof *version || export_table(2)) return 0;
    version->set_version(3);
    note("version %u", version->version);

    for (int module = 1; callbacks->module_table(module, &table, &size); module++) {
        for (unsigned id = 1; id < size; id++) *table[id] = unexpected;
        if (table[0] || table[size]) return 0;
    }
    callbacks->module_table(1, &table, NULL);
    *table[2] = (Function)roctxMarkA;
    *table[5] = (Function)roctxRangeStartA;
    *table[7] = (Function)roctxRangeStop;
    *table[9] = (Function)roctxRangePushA;
    *table[11] = (Function)roctxRangePop;
#ifdef REFUSES
    return 0;
#endif
    return 1;
}
#endif
