/* Appends a record to the file LOG. Labels may hold line breaks, so records end with a record separator. */
#include <stdarg.h>
#include <stdio.h>

__attribute__((format(printf, 1, 2), unused)) static void note(const char *format, ...) {
    FILE *log = fopen(LOG, "a");
    va_list arguments;
    va_start(arguments, format);
    vfprintf(log, format, arguments);
    va_end(arguments);
    fputc(0x1e, log);
    fclose(log);
}
