#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <net/if.h>
#include <netinet/in.h>
#include <poll.h>
#include <regex.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#define LINUX 1
#define IS_MACOS 0
#undef AUDIT_ARCH
#ifdef __x86_64__
#define IS_X86_64 1
#define AUDIT_ARCH AUDIT_ARCH_X86_64
#define FIRST_X32_CALL __X32_SYSCALL_BIT
#else
#define IS_X86_64 0
#define AUDIT_ARCH AUDIT_ARCH_AARCH64
#define FIRST_X32_CALL 0x40000000 /* Far above every call. */
#endif

/* What kodr's own names stand for. */
#define STDIN STDIN_FILENO
#define STDERR STDERR_FILENO
#define ANY_CHILD WAIT_ANY
#define SYS_SOCKET SYS_socket
#define SYS_SOCKETPAIR SYS_socketpair
#define SYS_IO_URING_SETUP SYS_io_uring_setup
#define SYS_PIDFD_OPEN SYS_pidfd_open
#define SYS_CLOSE_RANGE SYS_close_range
#define SYS_MOUNT_SETATTR SYS_mount_setattr
#define SYS_CREATE_RULESET SYS_landlock_create_ruleset
#define SYS_ADD_RULE SYS_landlock_add_rule
#define SYS_RESTRICT_SELF SYS_landlock_restrict_self
#define CAPABILITY_VERSION_3 _LINUX_CAPABILITY_VERSION_3
#define KEPT_CAPABILITIES                                                                             \
  (1 << CAP_CHOWN | 1 << CAP_DAC_OVERRIDE | 1 << CAP_FOWNER | 1 << CAP_FSETID | 1 << CAP_KILL |       \
   1 << CAP_SETGID | 1 << CAP_SETUID | 1 << CAP_NET_BIND_SERVICE)
#define ASK_VERSION LANDLOCK_CREATE_RULESET_VERSION
#define RULE_PATH_BENEATH LANDLOCK_RULE_PATH_BENEATH
#define WRITE_FILE LANDLOCK_ACCESS_FS_WRITE_FILE
#define READ_FILE LANDLOCK_ACCESS_FS_READ_FILE
#define CHANGE_FOLDER (2 * LANDLOCK_ACCESS_FS_MAKE_SYM - LANDLOCK_ACCESS_FS_REMOVE_DIR)
#define REFER LANDLOCK_ACCESS_FS_REFER
#define TRUNCATE (2 * LANDLOCK_ACCESS_FS_REFER) /* The next right, which is newer than these headers. */
#define SOCK_TYPE_MASK 0xf                      /* The kernel keeps this one to itself. */
#define CALL offsetof(struct seccomp_data, nr)
#define ARCHITECTURE offsetof(struct seccomp_data, arch)
#define FIRST_ARGUMENT offsetof(struct seccomp_data, args[0])
#define SECOND_ARGUMENT offsetof(struct seccomp_data, args[1])
#define ALLOW SECCOMP_RET_ALLOW
#define FAIL_WITH SECCOMP_RET_ERRNO
#define NO_SUCH_CALL (SECCOMP_RET_ERRNO | ENOSYS)
#define NO_NETWORK (SECCOMP_RET_ERRNO | ENETUNREACH)
#define LOAD (BPF_LD | BPF_W | BPF_ABS)
#define AND (BPF_ALU | BPF_AND | BPF_K)
#define IF_EQUAL (BPF_JMP | BPF_JEQ | BPF_K)
#define IF_AT_LEAST (BPF_JMP | BPF_JGE | BPF_K)
#define RETURN (BPF_RET | BPF_K)

/* The layouts that src/os/ relies on. */
#define HOLDS(claim) _Static_assert(claim, #claim)
#define AT(type, field, offset) HOLDS(offsetof(struct type, field) == offset)
#define SIZE(type, size) HOLDS(sizeof(struct type) == size)
HOLDS(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
HOLDS(POLLIN == 1 && POLLOUT == 4);
SIZE(pollfd, 8); AT(pollfd, events, 4); AT(pollfd, revents, 6);
SIZE(sockaddr_in, 16); AT(sockaddr_in, sin_port, 2); AT(sockaddr_in, sin_addr, 4);
SIZE(sockaddr_in6, 28); AT(sockaddr_in6, sin6_port, 2); AT(sockaddr_in6, sin6_addr, 8);
AT(sockaddr_in6, sin6_scope_id, 24);
SIZE(ifreq, 40); AT(ifreq, ifr_flags, 16);
SIZE(winsize, 8); AT(winsize, ws_row, 0); AT(winsize, ws_col, 2);
HOLDS(sizeof(regex_t) <= 128 && sizeof(regmatch_t) == 8);
HOLDS(sizeof(struct termios) <= 144 && sizeof(tcflag_t) == 4);
AT(termios, c_iflag, 0); AT(termios, c_oflag, 4); AT(termios, c_cflag, 8); AT(termios, c_lflag, 12);
SIZE(statx, 256); AT(statx, stx_ino, 32); AT(statx, stx_size, 40); AT(statx, stx_ctime.tv_sec, 96);
AT(statx, stx_ctime.tv_nsec, 104);
SIZE(mount_attr, 32); AT(mount_attr, attr_clr, 8);
SIZE(landlock_path_beneath_attr, 12); AT(landlock_path_beneath_attr, parent_fd, 8);
SIZE(sock_filter, 8); AT(sock_filter, jt, 2); AT(sock_filter, jf, 3); AT(sock_filter, k, 4);
SIZE(sock_fprog, 16); AT(sock_fprog, filter, 8);
SIZE(__user_cap_header_struct, 8); SIZE(__user_cap_data_struct, 12);

