#include "core/base/utf8.h"

int utf8_sequence(struct bytes text)
{
	const unsigned char *at = (const unsigned char *)text.data;

	if (at[0] < 0x80)
		return 1;
	if (at[0] < 0xC2 || at[0] > 0xF4)
		return -1;
	int length = at[0] < 0xE0 ? 2 : at[0] < 0xF0 ? 3 : 4;
	/* Only the second byte's range depends on the first. */
	int low = at[0] == 0xE0 ? 0xA0 : at[0] == 0xF0 ? 0x90 : 0x80;
	int high = at[0] == 0xED ? 0x9F : at[0] == 0xF4 ? 0x8F : 0xBF;

	for (int i = 1; i < length; i++, low = 0x80, high = 0xBF)
		if ((size_t)i == text.size || at[i] < low || at[i] > high)
			return -i;
	return length;
}

size_t utf8_valid_prefix(struct bytes text)
{
	size_t at = 0;

	while (at < text.size) {
		if ((unsigned char)text.data[at] < 0x80) {
			at++;
			continue;
		}
		int length = utf8_sequence((struct bytes){text.data + at, text.size - at});

		if (length < 0)
			break;
		at += (size_t)length;
	}
	return at;
}

void utf8_repair(struct bytes text, struct buffer *out)
{
	while (text.size) {
		size_t used = utf8_valid_prefix(text);

		buffer_append(out, text.data, used);
		if (used < text.size) {
			buffer_append_text(out, "\xEF\xBF\xBD");
			used += (size_t)-utf8_sequence((struct bytes){text.data + used, text.size - used});
		}
		text = (struct bytes){text.data + used, text.size - used};
	}
}

size_t utf8_encode(uint32_t code_point, char out[4])
{
	static const unsigned char lead[] = {0, 0, 0xC0, 0xE0, 0xF0};
	size_t length = code_point < 0x80 ? 1 : code_point < 0x800 ? 2 : code_point < 0x10000 ? 3 : 4;

	for (size_t i = length - 1; i > 0; i--, code_point >>= 6)
		out[i] = (char)(0x80 | (code_point & 0x3F));
	out[0] = (char)(lead[length] | code_point);
	return length;
}
