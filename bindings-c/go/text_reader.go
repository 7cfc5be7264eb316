package roster

// Write is [TextReader.Feed] as an [io.Writer].
func (t *TextReader) Write(data []byte) (int, error) {
	if err := t.Feed(data); err != nil {
		return 0, err
	}
	return len(data), nil
}
