/* Assertions. The programs run in the folder of the fixtures. */

#include "support.h"

#define EXPECT(condition) expect((condition), #condition, __LINE__)
/* The call returns `status`, and the message contains `text`. */
#define FAILS(status, text, call) EXPECT((call) == (status) && strstr(elfkit_last_error(), text))
#define OK(call) EXPECT((call) == ELFKIT_OK)
#define INVALID(text, call) FAILS(ELFKIT_INVALID_ARGUMENT, text, call)
#define S elfkit_cstr

static inline void expect(int holds, const char *condition, int line) {
    if (!holds) {
        fprintf(stderr, "line %d: %s\nlast error: %s\n", line, condition, elfkit_last_error());
        exit(1);
    }
}

static inline int equals(elfkit_str text, const char *expected) {
    return text.size == strlen(expected) && memcmp(text.data, expected, text.size) == 0;
}
