/* What the examples share. They stop at the first error. */

#include <elfkit.h>
#include <stdio.h>
#include <stdlib.h>

static inline void check(elfkit_status status) {
    if (status != ELFKIT_OK) {
        fprintf(stderr, "error: %s\n", elfkit_last_error());
        exit(1);
    }
}

/* The caller frees the result. */
static inline void *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    long end = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    void *data = NULL;
    *size = (size_t)end;
    if (end < 0 || fseek(file, 0, SEEK_SET) != 0 || !(data = malloc(*size ? *size : 1)) ||
        fread(data, 1, *size, file) != *size) {
        perror(path);
        exit(1);
    }
    fclose(file);
    return data;
}
