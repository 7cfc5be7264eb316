package roster

// #include <roster.h>
import "C"

import "strings"

// ReadText reads every output of etcd's that the text holds, recognising each by its content.
// source names it in the evidence and in errors.
func ReadText(source string, text []byte) (Evidence, error) {
	return getJSON[Evidence](free, func(a *args, out **C.roster_json) failure {
		return C.roster_inspect_read_text(cStr(a, source), cBytes(a, text), out)
	})
}

// Path gives the path to ask.
func (r Request) Path() (string, error) {
	return get(free, owned(goStr), func(a *args, out **C.roster_str) failure {
		return C.roster_request_path(cStr(a, r), out)
	})
}

// Body gives the body to POST, or nothing for a GET.
func (r Request) Body() (string, error) {
	return get(free, owned(goStr), func(a *args, out **C.roster_str) failure {
		return C.roster_request_body(cStr(a, r), out)
	})
}

// ReadReply turns a live reply into evidence. An answer that is not etcd's becomes a report with an error.
func ReadReply(reply Reply) (Evidence, error) {
	// Whatever listens at an endpoint may send any bytes, and only text can cross.
	if response, ok := reply.Response.(ResponseHTTP); ok {
		response.Body = strings.ToValidUTF8(response.Body, "\uFFFD")
		reply.Response = response
	}
	return getJSON[Evidence](free, func(a *args, out **C.roster_json) failure {
		return C.roster_inspect_read_reply(cJSON(a, reply), out)
	})
}

// Merge adds what other sources said.
func (e *Evidence) Merge(other Evidence) error {
	merged, err := getJSON[Evidence](free, func(a *args, out **C.roster_json) failure {
		return C.roster_evidence_merge(cJSON(a, e), cJSON(a, other), out)
	})
	if err == nil {
		*e = merged
	}
	return err
}
