/* One line on stderr for each event. Never pass a key or a program's text. */
#pragma once

void log_set_role(const char *role);
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
