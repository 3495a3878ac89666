#include "pipeline/chain_cache.h"

enum { SLOTS = 4096 };

struct cached_chain *chain_cache_find(struct chain_cache *cache, struct chain_context context,
				      const struct sample *sample)
{
	if (!cache->slots)
		cache->slots = allocate(SLOTS, sizeof *cache->slots);

	/* A weak hash will do, and unlike a strong one it need not wait for multiplications. */
	uint64_t sum = context.ip + context.event;
	for (size_t i = 0; i < sample->chain_length; i++)
		sum = (sum << 5 | sum >> 59) + word_at(sample->chain, i);
	struct cached_chain *slot = &cache->slots[hash_pair(sum, context.user_mappings) % SLOTS];

	size_t size = 8 * sample->chain_length;
	if (slot->chain.size != size || memcmp(&slot->context, &context, sizeof context) != 0 ||
	    (size && memcmp(slot->chain.data, sample->chain, size) != 0)) {
		slot->is_valid = false;
		slot->context = context;
		slot->chain.size = 0;
		buffer_put(&slot->chain, sample->chain, size);
	}
	return slot;
}

void chain_cache_release(struct chain_cache *cache)
{
	for (size_t i = 0; cache->slots && i < SLOTS; i++)
		buffer_release(&cache->slots[i].chain);
	free(cache->slots);
}
