package roster

// Write is [Replay.Feed] as an [io.Writer].
func (r *Replay) Write(data []byte) (int, error) {
	if err := r.Feed(data); err != nil {
		return 0, err
	}
	return len(data), nil
}
