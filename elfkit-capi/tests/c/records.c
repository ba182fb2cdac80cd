/* Writes the RGP code object of one of the records that the test puts into cases.h. */

#include "expect.h"

int main(int argc, char **argv) {
    static elfkit_rgp_shader shaders[14], *s;
    ELFKIT_INIT(elfkit_rgp_record, record);
    record.shaders = shaders;
    switch (atoi(argv[argc - 1])) {
#include "cases.h"
    }
    elfkit_rgp_object *object;
    OK(elfkit_rgp_object_new(&record, &object));
    elfkit_bytes bytes = elfkit_rgp_object_bytes(object);
    fwrite(bytes.data, 1, bytes.size, stdout);
    fprintf(stderr, "%.*s", ELFKIT_PRINT(elfkit_rgp_object_warning(object)));
    elfkit_rgp_object_free(object);
    return 0;
}
