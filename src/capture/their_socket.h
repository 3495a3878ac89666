/* What can be learnt about a socket that process `pid` has open as `fd`. */
#pragma once

#include "base/macros.h"

/* SO_RCVTIMEO or SO_SNDTIMEO in nanoseconds; 0 if there is none, or no way to tell. */
uint64_t their_socket_timeout(int pid, int fd, int option);

/* False if there is no way to tell. */
bool their_socket_is_stream(int pid, int fd);
