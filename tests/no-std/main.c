/* Exits with 0 if the image on standard input has the `counter` of fixtures/elf/src/lib.c. */
#include <stdio.h>

int symbol_first_byte(const unsigned char *image, size_t size, const char *name, size_t length);

int main(void) {
    static unsigned char image[1 << 16];
    size_t size = fread(image, 1, sizeof image, stdin);
    return symbol_first_byte(image, size, "counter", 7) != 0x44;
}
