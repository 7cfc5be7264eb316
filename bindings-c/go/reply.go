package roster

import "strings"

// ReadReply turns a live reply into evidence. An answer that is not etcd's becomes a report with an error.
func ReadReply(reply Reply) (Evidence, error) {
	// Whatever listens at an endpoint may send any bytes, and only text can cross.
	if response, ok := reply.Response.(ResponseHTTP); ok {
		response.Body = strings.ToValidUTF8(response.Body, "\uFFFD")
		reply.Response = response
	}
	f := begin()
	defer f.end()
	putJSON(f, f.point(slot(0), sizeofJSON), reply)
	var evidence Evidence
	if out := f.point(slot(1), 8); f.call(fnInspectReadReply) {
		evidence = follow(f, f.owned(out), getJSON[Evidence])
	}
	return evidence, f.err
}
