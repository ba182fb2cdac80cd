
/* Declares a struct that is zero but for its struct_size: ELFKIT_INIT(elfkit_image, image); */
#define ELFKIT_INIT(type, name) \
    type name;                  \
    memset(&name, 0, sizeof name), name.struct_size = sizeof name

/* The arguments with which printf's "%.*s" prints an elfkit_str. It evaluates `text` twice. */
#ifdef __cplusplus
#define ELFKIT_PRINT(text) static_cast<int>((text).size), (text).data
#else
#define ELFKIT_PRINT(text) (int)(text).size, (text).data
#endif

/* Borrows a string that ends in NUL. NULL gives an empty one. */
static inline elfkit_str elfkit_cstr(const char *text) {
    elfkit_str result = {text, text ? strlen(text) : 0};
    return result;
}
