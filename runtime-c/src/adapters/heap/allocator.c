/* The stand-ins for malloc's family. C++'s `new` and Fortran's ALLOCATE arrive here too. */
#include <dlfcn.h>
#include <link.h>

#include "heap.h"
#include "rsinst_text.h"

#define SITE(name) RSINST_RECORD("memory", "allocate", name, "")
#define CALLER __builtin_return_address(0)

static enum { NOT_STARTED, LOOKING_UP, LOOKED_UP, STARTED } stage;
static bool has_arranged_ending;

/* What the loader allocates belongs to the C library, and grows with the runtime's own libraries. */
static struct extent loader;

/* As early as can be, so that the C library has freed its lists of later handlers when this one runs. */
static void arrange_ending(void)
{
    has_arranged_ending = true;
    rsinst_own_work++;
    rsinst_outlast_destructors(rsinst_heap_settle);
    rsinst_own_work--;
}

/* The first allocation comes before this module's constructor, and before any thread. */
static __attribute__((noinline)) void start(void)
{
    if (stage == NOT_STARTED) {
        stage = LOOKING_UP;
        rsinst_look_up_all();
        stage = LOOKED_UP;
    }
    if (stage != LOOKED_UP || !environ || rsinst_own_work)
        return;
    stage = STARTED;
    rsinst_own_work++;
    loader = rsinst_extent_around(_r_debug.r_ldbase);
    if (rsinst_measuring() && rsinst_blocks_start()) {
        rsinst_call_in_forked_child(rsinst_blocks_forget_all);
        rsinst_memos_start();
        if (rsinst_guards_start()) {
            rsinst_catch_overruns();
            rsinst_is_guarding = true;
        }
        rsinst_heap_fraction_start();
    }
    rsinst_own_work--;
}

/* Before glibc 2.34 dlsym allocates, but can do without. */
static bool has_allocator(void)
{
    if (UNLIKELY(stage != STARTED))
        start();
    return stage != LOOKING_UP;
}

/* Returns whether the call is to be recorded, and then `end` must follow. What the allocator calls meanwhile is not. */
static inline bool begin(rsinst_site *site, const void *caller)
{
    if (UNLIKELY(rsinst_is_within(loader, caller))) {
        rsinst_forget_stacks();
        return false;
    }
    if (rsinst_own_work || !rsinst_blocks_are_kept() || (UNLIKELY(rsinst_heap_lots) && !rsinst_heap_is_drawn()))
        return false;
    rsinst_own_work++;
    IN_ORDER();
    if (LIKELY(rsinst_may_record(site)))
        return true;
    rsinst_own_work--;
    return false;
}

static void note_guard(const void *address, const struct rsinst_node *node)
{
    struct guarded *block = rsinst_guarded_block(address);
    if (block && node) {
        block->node_id = node->id;
        block->generation = rsinst_generation();
    } else if (node) {
        __atomic_fetch_add(&rsinst_heap_record()->unguarded, 1, __ATOMIC_RELAXED);
    }
}

static inline void *end(rsinst_site *site, const void *caller, void *address, size_t size)
{
    const struct rsinst_node *node = address ? rsinst_heap_allocated(site, caller, address, size) : NULL;
    if (UNLIKELY(rsinst_is_guarding))
        note_guard(address, node);
    IN_ORDER();
    rsinst_own_work--;
    return address;
}

static inline void *guarded(size_t size, size_t alignment)
{
    return UNLIKELY(rsinst_is_guarding) ? rsinst_guarded_allocate(size, alignment) : NULL;
}

static inline struct guarded *guard_of(const void *address)
{
    return UNLIKELY(rsinst_is_guarding) ? rsinst_guarded_block(address) : NULL;
}

/* Takes a block out of the table before the allocator can hand its address to another thread. */
static inline struct block take(const void *address)
{
    if (!address || rsinst_own_work || !rsinst_blocks_are_kept())
        return (struct block){0};
    rsinst_own_work++;
    IN_ORDER();
    struct block block = rsinst_blocks_take(address);
    IN_ORDER();
    rsinst_own_work--;
    return block;
}

#define ALLOCATE(symbol, arguments, size, alignment)                                                                   \
    static rsinst_site site = SITE(#symbol);                                                                           \
    if (!has_allocator())                                                                                              \
        return NULL;                                                                                                   \
    if (!begin(&site, CALLER))                                                                                         \
        return CALL_NEXT(symbol, arguments);                                                                           \
    void *address = guarded(size, alignment);                                                                          \
    return end(&site, CALLER, address ? address : CALL_NEXT(symbol, arguments), size)

static size_t product(size_t a, size_t b)
{
    size_t result;
    return __builtin_mul_overflow(a, b, &result) ? SIZE_MAX : result;
}

static size_t page_size(void)
{
    return (size_t)getpagesize();
}

/* The C library's list of exit handlers grows by calloc, under a lock, so only this one may add to it. */
STAND_IN(void *, malloc, (size_t size))
{
    if (UNLIKELY(!has_arranged_ending) && has_allocator() && rsinst_blocks_are_kept() && !rsinst_own_work)
        arrange_ending();
    ALLOCATE(malloc, (size), size, USUAL_ALIGNMENT);
}

STAND_IN(void *, calloc, (size_t count, size_t size))
{
    ALLOCATE(calloc, (count, size), product(count, size), USUAL_ALIGNMENT);
}

STAND_IN(void *, aligned_alloc, (size_t alignment, size_t size))
{
    ALLOCATE(aligned_alloc, (alignment, size), size, alignment);
}

STAND_IN(void *, memalign, (size_t alignment, size_t size))
{
    ALLOCATE(memalign, (alignment, size), size, alignment);
}

STAND_IN(void *, valloc, (size_t size))
{
    ALLOCATE(valloc, (size), size, page_size());
}

/* All of its last page is the program's. */
STAND_IN(void *, pvalloc, (size_t size))
{
    size_t pages = size / page_size() + (size % page_size() != 0);
    ALLOCATE(pvalloc, (size), product(pages, page_size()), page_size());
}

STAND_IN(int, posix_memalign, (void **result, size_t alignment, size_t size))
{
    static rsinst_site site = SITE("posix_memalign");
    if (!has_allocator() || !begin(&site, CALLER))
        return NEXT(posix_memalign)(result, alignment, size);
    void *address = guarded(size, alignment);
    int error = address ? 0 : NEXT(posix_memalign)(result, alignment, size);
    if (address)
        *result = address;
    end(&site, CALLER, error ? NULL : *result, size);
    return error;
}

STAND_IN(void, free, (void *address))
{
    if (!address || !has_allocator() || rsinst_heap_note_library_block(address))
        return;
    struct block block = take(address);
    struct guarded *guard = guard_of(address);
    rsinst_own_work++;
    IN_ORDER();
    rsinst_heap_released(block);
    if (guard)
        rsinst_guarded_free(guard);
    else
        NEXT(free)(address);
    IN_ORDER();
    rsinst_own_work--;
}

uintptr_t rsinst_heap_next_free(void)
{
    return (uintptr_t)NEXT(free);
}

/* Its definition needs the two functions that follow. */
STAND_IN(void *, realloc, (void *old, size_t size));

static void *resize(void *old, size_t size, bool may_guard)
{
    struct guarded *guard = guard_of(old);
    void *address = may_guard && (!old || (guard && size > 0)) ? guarded(size, USUAL_ALIGNMENT) : NULL;
    if (!guard)
        return address ? address : NEXT(realloc)(old, size);
    if (!address && size > 0 && !(address = NEXT(malloc)(size)))
        return NULL;
    rsinst_copy(address, old, size < guard->size ? size : guard->size);
    rsinst_guarded_free(guard);
    return address;
}

/* Counts as the release of the old block and a new one of the whole size. */
static void *reallocate(rsinst_site *site, const void *caller, void *old, size_t size)
{
    if (!has_allocator())
        return NULL;
    struct block block = take(old);
    bool is_recorded = begin(site, caller);
    rsinst_own_work++;
    IN_ORDER();
    void *address = resize(old, size, is_recorded);
    if (address || size == 0)
        rsinst_heap_released(block);
    else
        rsinst_heap_keep(block);
    IN_ORDER();
    rsinst_own_work--;
    return is_recorded ? end(site, caller, address, size) : address;
}

void *own_realloc(void *old, size_t size)
{
    static rsinst_site site = SITE("realloc");
    return reallocate(&site, CALLER, old, size);
}

STAND_IN(void *, reallocarray, (void *old, size_t count, size_t size))
{
    static rsinst_site site = SITE("reallocarray");
    return reallocate(&site, CALLER, old, product(count, size));
}

STAND_IN(size_t, malloc_usable_size, (void *address))
{
    const struct guarded *guard = guard_of(address);
    return guard ? guard->size : NEXT(malloc_usable_size)(address);
}

/* Whether an object defines what the program calls by this name. The executable may only hold a stub for it. */
static bool is_defined_in(const char *name, struct extent object)
{
    void *function = dlsym(RTLD_DEFAULT, name), *found = NULL;
    Dl_info place;
    if (!function)
        (void)dlerror();
    return rsinst_is_within(object, function) && dladdr1(function, &place, &found, RTLD_DL_SYMENT) && found &&
           ((const ElfW(Sym) *)found)->st_shndx != SHN_UNDEF;
}

static void warn_of_unseen_allocators(void)
{
    struct extent program = rsinst_extent_around((uintptr_t)_r_debug.r_map->l_ld);
    if (is_defined_in("malloc", program))
        WARN("the program has a malloc of its own, which is not measured; only what that takes from the C library "
             "counts as heap");
    else if (is_defined_in("_Znwm", rsinst_extent_around((uintptr_t)NEXT(malloc))))
        WARN("the allocator has its own operator new, which is not measured; start this program itself with "
             "`rsinst run -e MEMLEAK`");
}

__attribute__((constructor(102))) static void start_at_the_latest(void)
{
    if (!has_allocator() || !rsinst_blocks_are_kept())
        return;
    if (!has_arranged_ending)
        arrange_ending();
    rsinst_own_work++;
    rsinst_heap_record();
    warn_of_unseen_allocators();
    rsinst_own_work--;
}
