/* A Kokkos tool that logs every call.
 *
 * NO_FENCES     declines global fences.
 * OWN_FENCES    fences by itself at each kernel and allocation.
 * KERNELS_ONLY  has no callbacks but those for start, end, parallel_for and fences.
 * CHAINS        starts the next library in KOKKOS_TOOLS_LIBS.
 * UNRESOLVED    needs a function that nothing defines.
 * NOT_A_TOOL    exports nothing.
 */
#ifndef NOT_A_TOOL
#include <dlfcn.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "log.h"

typedef struct { char name[64]; } Space;
typedef struct { bool global_fences; bool padding[255]; } Wishes;
typedef struct { void (*fence)(uint32_t); void (*padding[31])(void); } Interface;

static Interface host;

/* Kernel ids have high bits, as those of tools that use pointers do. */
static const uint64_t HIGH = UINT64_C(0xabcd) << 48;
static uint64_t kernels;

static void maybe_fence(void) {
#ifdef OWN_FENCES
    host.fence(0);
#endif
}

void kokkosp_init_library(int place, uint64_t version, uint32_t devices, void *information) {
    note("init %d %" PRIu64 " %u %d", place, version, devices, information != NULL);
#ifdef CHAINS
    const char *rest = strchr(getenv("KOKKOS_TOOLS_LIBS"), ';') + 1;
    void (*next)(int, uint64_t, uint32_t, void *) = dlsym(dlopen(rest, RTLD_NOW), "kokkosp_init_library");
    next(place + 1, version, devices, information);
#endif
#ifdef UNRESOLVED
    extern void defined_nowhere(void);
    defined_nowhere();
#endif
}

void kokkosp_finalize_library(void) { note("finalize"); }

void kokkosp_request_tool_settings(uint32_t count, Wishes *wishes) {
    note("settings %u %d", count, wishes->global_fences);
#ifdef NO_FENCES
    wishes->global_fences = false;
#endif
}

void kokkosp_provide_tool_programming_interface(uint32_t count, Interface interface) {
    note("interface %u %d", count, interface.fence != NULL && interface.padding[30] == NULL);
    host = interface;
}

#define PATTERN(name)                                                                      \
    void kokkosp_begin_parallel_##name(const char *label, uint32_t device, uint64_t *id) { \
        *id = HIGH + ++kernels;                                                            \
        note("begin " #name " %s %08x", label, device);                                    \
        maybe_fence();                                                                     \
    }                                                                                      \
    void kokkosp_end_parallel_##name(uint64_t id) { note("end " #name " %" PRIu64, id - HIGH); }

PATTERN(for)

void kokkosp_begin_fence(const char *label, uint32_t device, uint64_t *handle) {
    note("fence %s %08x", strstr(label, "Kokkos Profile Tool Fence") ? "(tool)" : label, device);
    *handle = HIGH + device;
}

void kokkosp_end_fence(uint64_t handle) { note("fenced %08" PRIx64, handle - HIGH); }

#ifndef KERNELS_ONLY
PATTERN(reduce)
PATTERN(scan)

void kokkosp_parse_args(int argc, char **argv) {
    for (int i = 0; i < argc; i++) note("argument %s", argv[i]);
    if (argv[argc]) note("argv is not terminated");
}

void kokkosp_print_help(char *program) { note("help %s", program); }
void kokkosp_push_profile_region(const char *label) { note("push %s", label); }
void kokkosp_pop_profile_region(void) { note("pop"); }

void kokkosp_allocate_data(Space space, const char *label, const void *address, uint64_t bytes) {
    note("allocate %s %s %p %" PRIu64, space.name, label, address, bytes);
    maybe_fence();
}

void kokkosp_deallocate_data(Space space, const char *label, const void *address, uint64_t bytes) {
    note("free %s %s %p %" PRIu64, space.name, label, address, bytes);
}

void kokkosp_begin_deep_copy(Space to, const char *to_label, const void *to_address, Space from,
                             const char *from_label, const void *from_address, uint64_t bytes) {
    note("copy %s %s %p <- %s %s %p %" PRIu64, to.name, to_label, to_address, from.name, from_label,
         from_address, bytes);
}

void kokkosp_end_deep_copy(void) { note("copied"); }

void kokkosp_create_profile_section(const char *label, uint32_t *id) {
    note("section %s", label);
    *id = 77;
}

void kokkosp_start_profile_section(uint32_t id) { note("start %u", id); }
void kokkosp_stop_profile_section(uint32_t id) { note("stop %u", id); }
void kokkosp_destroy_profile_section(uint32_t id) { note("destroy %u", id); }
void kokkosp_profile_event(const char *label) { note("mark %s", label); }
void kokkosp_declare_metadata(const char *key, const char *value) { note("metadata %s=%s", key, value); }

void kokkosp_dual_view_sync(const char *label, const void *address, bool device) {
    note("sync %s %p %d", label, address, device);
}

void kokkosp_dual_view_modify(const char *label, const void *address, bool device) {
    note("modify %s %p %d", label, address, device);
}
#endif
#endif
