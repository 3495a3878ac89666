/* A stream of bytes from one thread to another.
 *
 * The two ends trade buffers, so in the steady state nothing is copied or allocated. */
#pragma once

#include <pthread.h>

#include "base/buffer.h"

struct channel {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct buffer waiting;
	size_t limit;
	bool closed;
};

/* A sender waits while `limit` bytes or more are unread. */
void channel_init(struct channel *channel, size_t limit);
void channel_release(struct channel *channel);

/* Takes the contents of `bytes` and leaves it empty. */
void channel_send(struct channel *channel, struct buffer *bytes);
void channel_close(struct channel *channel);

/* Replaces `bytes` with all that has been sent, never part of one send. False after the last. */
bool channel_receive(struct channel *channel, struct buffer *bytes);
