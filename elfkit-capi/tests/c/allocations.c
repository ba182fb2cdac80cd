/* The calls without a handle allocate nothing, even on damaged files. Linked with --wrap. */

#include "expect.h"

static size_t allocations;

#define WRAP(result, name, parameters, arguments) \
    result __real_##name parameters;              \
    result __wrap_##name parameters { return allocations++, __real_##name arguments; }
WRAP(void *, malloc, (size_t size), (size))
WRAP(void *, calloc, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, (void *old, size_t size), (old, size))
WRAP(int, posix_memalign, (void **out, size_t align, size_t size), (out, align, size))

static size_t seen[ELFKIT_INTERNAL_ERROR + 1];

static void look_up(const void *file, size_t size) {
    elfkit_bytes bytes;
    ELFKIT_INIT(elfkit_openmp, openmp);
    seen[elfkit_symbol_bytes(file, size, S("vec_add_kern_desc"), &bytes)]++;
    seen[elfkit_symbol_bytes(file, size, S("zeroed"), &bytes)]++;
    seen[elfkit_symbol_bytes(file, size, S("absent@V1"), &bytes)]++;
    seen[elfkit_openmp_settings(file, size, S("vec_add"), &openmp)]++;
    seen[elfkit_openmp_settings(file, size, S("vec_add"), NULL)]++;
}

int main(void) {
    size_t size;
    unsigned char *file = read_file("elf/amdgpu.so", &size);
    allocations = 0;
    for (size_t at = 0; at < size; at++) {
        file[at] ^= 0xff;
        look_up(file, size);
        file[at] ^= 0xff;
    }
    look_up(file, 20);
    EXPECT(allocations == 0 && seen[ELFKIT_INTERNAL_ERROR] == 0);
    EXPECT(seen[ELFKIT_OK] && seen[ELFKIT_NOT_FOUND] && seen[ELFKIT_NO_BYTES]);
    EXPECT(seen[ELFKIT_WRONG_FORMAT] && seen[ELFKIT_TRUNCATED] && seen[ELFKIT_MALFORMED]);

    /* The count does see the library's allocations. */
    elfkit_images *walk;
    OK(elfkit_images_new(file, size, NULL, &walk));
    EXPECT(allocations > 0);
    elfkit_images_free(walk);
    free(file);
    return 0;
}
