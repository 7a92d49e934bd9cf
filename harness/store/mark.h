// A run marks the file that it is writing, so that no second run takes it over. A mark ends with
// its process, hinders no reader, and is simply absent where the file system has no locks.
#pragma once

#include <stdbool.h>

enum { NO_MARK = -1 };

// Opening and closing the file again in this process removes the mark.
int mark_file(const char *path);
bool marked_by_another(int mark, const char *path);
void unmark_file(int mark);
