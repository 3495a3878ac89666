#include "capture/their_socket.h"

#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include "base/memory.h"
#include "base/scope.h"
#include "base/text.h"
#include "base/units.h"

static bool read_option(int pid, int their_fd, int option, void *value, socklen_t size)
{
	SCOPED(fd) int process = (int)syscall(SYS_pidfd_open, pid, 0);
	SCOPED(fd) int fd = (int)syscall(SYS_pidfd_getfd, process, their_fd, 0);
	return getsockopt(fd, SOL_SOCKET, option, value, &size) == 0;
}

uint64_t their_socket_timeout(int pid, int fd, int option)
{
	struct timeval timeout = {0};
	read_option(pid, fd, option, &timeout, sizeof timeout);
	return (uint64_t)timeout.tv_sec * SECOND + (uint64_t)timeout.tv_usec * 1000;
}

bool their_socket_is_stream(int pid, int fd)
{
	int type;
	if (read_option(pid, fd, SO_TYPE, &type, sizeof type))
		return type == SOCK_STREAM;

	/* The seccomp profiles that block perf_event_open block pidfd_getfd too. */
	SCOPED(heap) char *path = text_format("/proc/%d/fd/%d", pid, fd);
	char protocol[32] = "";
	getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
	return strstr(protocol, "TCP") || text_is(protocol, "UNIX-STREAM");
}
