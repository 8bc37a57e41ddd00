package reconciler

import (
	"bytes"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// A ledger stands between a client and the server, and notes what is written. It
// shows each object under a UID that is the same in every case.
type ledger struct {
	next http.RoundTripper

	mu      sync.Mutex
	objects []*object
	// uids holds pairs: the server's, and the one that is shown.
	uids [][2][]byte
	pass pass
}

// An object is one that was written in this case.
type object struct {
	// sent is what created it, and first what the server made of that.
	sent, first, stored *unstructured.Unstructured
	// made is true if the reconciler created it.
	made, deleted bool
}

// A pass is what one call of the reconciler did.
type pass struct {
	// reconciling is false while the harness itself writes.
	reconciling bool
	writes      []write
	refused     *refusal
	// missed holds the names that were read and not found, and unserved a read that the server cannot answer.
	missed   []string
	unserved string
}

type write struct {
	object *object
	// before is nil if the write created the object, and after if it deleted it.
	before, after *unstructured.Unstructured
}

func (w write) changes() bool {
	return w.before == nil || w.after == nil || w.before.GetResourceVersion() != w.after.GetResourceVersion()
}

type refusal struct {
	model.Write
	// sent is set if it was a whole object that did not exist yet.
	sent *unstructured.Unstructured
}

// during returns what was written while work ran.
func (l *ledger) during(work func()) pass {
	l.mu.Lock()
	l.pass = pass{reconciling: true}
	l.mu.Unlock()
	work()
	l.mu.Lock()
	defer l.mu.Unlock()
	done := l.pass
	l.pass = pass{}
	return done
}

func (l *ledger) translate(data []byte, from int) []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, pair := range l.uids {
		data = bytes.ReplaceAll(data, pair[from], pair[1-from])
	}
	return data
}

func (l *ledger) RoundTrip(request *http.Request) (*http.Response, error) {
	var sent []byte
	if request.Body != nil {
		var err error
		if sent, err = readAll(request.Body); err != nil {
			return nil, err
		}
		body := l.translate(sent, 1)
		request = request.Clone(request.Context())
		request.Body, request.GetBody = io.NopCloser(bytes.NewReader(body)), nil
	}
	response, err := l.next.RoundTrip(request)
	if err != nil || request.URL.Query().Has("watch") {
		return response, err
	}
	answer, err := readAll(response.Body)
	if err != nil {
		return nil, err
	}
	if !request.URL.Query().Has("dryRun") {
		l.note(request, response.StatusCode, sent, answer)
	}
	response.Body = io.NopCloser(bytes.NewReader(l.translate(answer, 0)))
	return response, nil
}

func readAll(body io.ReadCloser) ([]byte, error) {
	defer func() { _ = body.Close() }()
	return io.ReadAll(body)
}

// parse returns nil for what is no whole object, such as a patch.
func parse(data []byte) *unstructured.Unstructured {
	parsed := &unstructured.Unstructured{}
	if yaml.Unmarshal(data, &parsed.Object) != nil || parsed.GetKind() == "" {
		return nil
	}
	return parsed
}

func (l *ledger) note(request *http.Request, code int, sent, answer []byte) {
	if request.Method == http.MethodGet && code < http.StatusBadRequest {
		return
	}
	var status metav1.Status
	stored := &unstructured.Unstructured{}
	if kjson.Unmarshal(answer, &stored.Object) != nil || stored.GetKind() == "Status" && kjson.Unmarshal(answer, &status) != nil {
		return
	}
	if status.Details == nil {
		status.Details = &metav1.StatusDetails{UID: stored.GetUID()}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	known := slices.IndexFunc(l.uids, func(pair [2][]byte) bool { return string(pair[0]) == string(status.Details.UID) })
	switch {
	case request.Method == http.MethodGet && code == http.StatusNotFound:
		l.pass.missed = append(l.pass.missed, path.Base(request.URL.Path))
	case request.Method == http.MethodGet:
		l.pass.unserved = status.Message
	case code == http.StatusUnprocessableEntity || code == http.StatusBadRequest:
		l.pass.refused = l.refusalOf(request, status, parse(sent))
	case code >= http.StatusBadRequest:
		l.pass.missed = slices.DeleteFunc(l.pass.missed, func(name string) bool { return name == status.Details.Name })
	case request.Method == http.MethodDelete:
		if known >= 0 && stored.GetDeletionTimestamp() == nil {
			o := l.objects[known]
			o.deleted, l.pass.writes = true, append(l.pass.writes, write{o, o.stored, nil})
		}
	case stored.GetUID() == "" || stored.GetKind() == "Scale":
		// A review is answered, and not stored.
	case known >= 0:
		o := l.objects[known]
		o.stored, l.pass.writes = stored, append(l.pass.writes, write{o, o.stored, stored})
	case code == http.StatusCreated:
		o := &object{sent: parse(sent), first: stored, stored: stored, made: l.pass.reconciling}
		shown := uuid.NewSHA1(uuid.Nil, []byte(strings.Repeat(".", l.namesakes(stored))+stored.GetKind()+"/"+stored.GetName()))
		l.objects, l.uids = append(l.objects, o), append(l.uids, [2][]byte{[]byte(stored.GetUID()), []byte(shown.String())})
		l.pass.writes = append(l.pass.writes, write{o, nil, stored})
		l.pass.missed = slices.DeleteFunc(l.pass.missed, func(name string) bool { return name == stored.GetName() })
	}
}

func (l *ledger) namesakes(of *unstructured.Unstructured) (n int) {
	for _, o := range l.objects {
		if o.stored.GetKind() == of.GetKind() && o.stored.GetName() == of.GetName() {
			n++
		}
	}
	return n
}

func (l *ledger) refusalOf(request *http.Request, status metav1.Status, sent *unstructured.Unstructured) *refusal {
	r := &refusal{Write: model.Write{Kind: status.Details.Kind, Name: status.Details.Name, Complaint: status.Message}}
	if causes := status.Details.Causes; len(causes) > 0 {
		r.Field, r.Complaint = causes[0].Field, causes[0].Field+": "+causes[0].Message
	}
	exists := slices.ContainsFunc(l.objects, func(o *object) bool {
		return !o.deleted && o.stored.GetKind() == r.Kind && o.stored.GetName() == r.Name
	})
	if request.Method == http.MethodPost || !exists {
		r.sent = sent
	}
	return r
}
