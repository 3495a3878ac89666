#include "base/channel.h"

void channel_init(struct channel *channel, size_t limit)
{
	*channel = (struct channel){
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
		.limit = limit,
	};
}

void channel_release(struct channel *channel)
{
	buffer_release(&channel->waiting);
}

/* Waking the other end after the unlock spares it from blocking on the lock at once. */
static void unlock_and_wake(struct channel *channel)
{
	pthread_mutex_unlock(&channel->lock);
	pthread_cond_broadcast(&channel->changed);
}

void channel_send(struct channel *channel, struct buffer *bytes)
{
	pthread_mutex_lock(&channel->lock);
	while (channel->waiting.size >= channel->limit)
		pthread_cond_wait(&channel->changed, &channel->lock);
	if (channel->waiting.size)
		buffer_put(&channel->waiting, bytes->data, bytes->size);
	else
		SWAP(channel->waiting, *bytes);
	bytes->size = 0;
	unlock_and_wake(channel);
}

void channel_close(struct channel *channel)
{
	pthread_mutex_lock(&channel->lock);
	channel->closed = true;
	unlock_and_wake(channel);
}

bool channel_receive(struct channel *channel, struct buffer *bytes)
{
	bytes->size = 0;
	pthread_mutex_lock(&channel->lock);
	while (!channel->waiting.size && !channel->closed)
		pthread_cond_wait(&channel->changed, &channel->lock);
	SWAP(channel->waiting, *bytes);
	unlock_and_wake(channel);
	return bytes->size > 0;
}
