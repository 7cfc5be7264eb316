// A C string as text, without copying it. NULL gives absent text.
static inline roster_str roster_str_of(const char *text) {
  roster_str str = {text, text ? strlen(text) : 0};
  return str;
}

// A C string as JSON of the version that this header describes.
static inline roster_json roster_json_of(const char *text) {
  roster_json json = {ROSTER_JSON_VERSION, roster_str_of(text)};
  return json;
}
