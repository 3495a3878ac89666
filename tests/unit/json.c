#include "unit.h"

#include <math.h>

#include "base/json.h"

TEST(values_nest_with_commas_between)
{
	SCOPED(heap) char *text = NULL;
	size_t size;
	struct json json = {.stream = open_memstream(&text, &size)};
	json_open_object(&json, NULL);
	json_open_array(&json, "empty");
	json_close_array(&json);
	json_open_array(&json, "values");
	json_unsigned(&json, NULL, UINT64_MAX);
	json_signed(&json, NULL, -1);
	json_real(&json, NULL, 0.25);
	json_real(&json, NULL, NAN);
	json_real(&json, NULL, INFINITY);
	json_bool(&json, NULL, true);
	json_close_array(&json);
	json_string(&json, "a\"b", NULL);
	json_close_object(&json);
	fclose(json.stream);
	assert_string_equal(text,
			    "{\"empty\":[],\"values\":[18446744073709551615,-1,0.25,null,null,"
			    "true],\"a\\\"b\":null}\n");
}
