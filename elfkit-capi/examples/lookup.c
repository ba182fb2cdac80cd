/* Prints the bytes of a symbol without loading the image.
 *
 *     lookup tests/fixtures/elf/amdgpu.so vec_add_kern_desc
 */

#include "support.h"

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: lookup FILE SYMBOL\n", stderr);
        return 2;
    }
    size_t size;
    void *image = read_file(argv[1], &size);
    elfkit_bytes bytes;
    check(elfkit_symbol_bytes(image, size, elfkit_cstr(argv[2]), &bytes));
    for (size_t i = 0; i < bytes.size; i++)
        printf("%02x", ((const unsigned char *)bytes.data)[i]);
    putchar('\n');
    free(image);
    return 0;
}
