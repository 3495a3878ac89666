#include "base/text.h"

bool int_list_has(const int_list *list, int value)
{
	vec_for_each (item, list)
		if (*item == value)
			return true;
	return false;
}

bool text_list_has(const text_list *list, const char *text)
{
	vec_for_each (item, list)
		if (text_is(*item, text))
			return true;
	return false;
}

void text_list_release(text_list *list)
{
	vec_for_each (item, list)
		free(*item);
	vec_release(list);
}
