//! Edit an existing file, changing only what is asked.
