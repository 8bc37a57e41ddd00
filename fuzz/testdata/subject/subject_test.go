// Package subject holds tests that are meant to fail. The tests of package fuzz
// run them in a scratch folder, which holds the templates in store.
package subject

import (
	"context"
	"errors"
	"flag"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/fuzz"
	"github.com/manifestfuzz/manifestfuzz/fuzz/offline"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

var store = pipelines.TemplateDir("store")

func TestStore(t *testing.T)  { fuzz.Check(t, store, fuzz.Against(&server{})) }
func FuzzStore(f *testing.F)  { fuzz.Run(f, store, fuzz.Against(&server{})) }
func TestReplay(t *testing.T) { fuzz.Replay(t, store, fuzz.Against(&server{})) }

// FuzzUnlisted has a fault that no listed value shows.
func FuzzUnlisted(f *testing.F) {
	type data struct {
		Note string `fuzz:"text"`
	}
	fuzz.Run(f, pipelines.Func(data{"hello"}, func(d data) ([]byte, error) {
		if len(d.Note) > 40 {
			return nil, errors.New("buffer too small")
		}
		return []byte("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: notes}\ndata: {note: '" + strings.ReplaceAll(d.Note, "'", "''") + "'}"), nil
	}), fuzz.FailOn(properties.Low), fuzz.Against(&server{}))
}

// FuzzOffline has a fault that no listed value shows, in a template that asks no server.
func FuzzOffline(f *testing.F) {
	type data struct {
		Note string `fuzz:"text"`
	}
	fit := func(note string) (string, error) {
		if len(note) > 40 {
			return "", errors.New("buffer too small")
		}
		return strconv.Quote(note), nil
	}
	const text = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: notes}\ndata: {note: {{ fit .Note }}}"
	offline.Run(f, pipelines.Template(text, data{"hello"}, pipelines.WithFuncs(map[string]any{"fit": fit})), offline.FailOn(properties.Low))
}

// FuzzRare has a fault that takes a rare value: the template replaces what it has just quoted.
func FuzzRare(f *testing.F) {
	type data struct {
		Note string `fuzz:"text"`
	}
	const text = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: notes}\ndata:\n  note: {{ toJson .Note | replace \"%2\" \"\\\"\" }}"
	fuzz.Run(f, pipelines.Template(text, data{"hello"}, pipelines.WithSprig()), fuzz.Against(&server{}))
}

// FuzzProperty has a property that no listed value breaks.
func FuzzProperty(f *testing.F) {
	type data struct {
		Note string `fuzz:"text"`
	}
	const text = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: notes}\ndata: {note: {{ toJson .Note }}}"
	fuzz.Run(f, pipelines.Template(text, data{"hello"}, pipelines.WithSprig()), fuzz.Against(&server{}),
		fuzz.Holds("short", func(d data, _ []map[string]any) error {
			if len(d.Note) > 40 {
				return errors.New("too long")
			}
			return nil
		}))
}

// These ask the default server.
func FuzzDefault(f *testing.F) { fuzz.Run(f, store) }
func TestDefault(t *testing.T) { fuzz.Check(t, store) }

// server refuses a namespace that is not text. SERVER says how it misbehaves.
type server struct{ requests atomic.Int64 }

func (*server) Version() string { return "0.0.0" }

func (s *server) Define(context.Context, []map[string]any) (properties.Server, func(), error) {
	return s, func() {}, nil
}

func (*server) APIVersions(context.Context) ([]string, error) { return nil, nil }

func (*server) Sandbox(context.Context) (properties.Sandbox, error) { return sieve{}, nil }

// A sieve takes every object, and keeps none.
type sieve struct{}

func (sieve) Store(_ context.Context, object map[string]any, _ properties.Mode) (properties.Verdict, error) {
	return properties.Verdict{Stored: object}, nil
}
func (sieve) Load(context.Context, map[string]any) (map[string]any, error) { return nil, nil }
func (sieve) Delete(context.Context, map[string]any) error                 { return nil }
func (sieve) Close(context.Context) error                                  { return nil }

func (s *server) Submit(ctx context.Context, object map[string]any, _ properties.Mode) (properties.Verdict, error) {
	worker := flag.Lookup("test.fuzzworker").Value.String() == "true"
	_, inCase := ctx.Deadline()
	switch mood, n := os.Getenv("SERVER"), s.requests.Add(1); {
	case mood == "dead", mood == "dead to workers" && worker, mood == "dies" && worker && n > 100:
		return properties.Verdict{}, errors.New("connection refused")
	case mood == "stalls once" && worker && n == 100:
		<-ctx.Done()
		return properties.Verdict{}, ctx.Err()
	case mood == "fails on 111" && worker && inCase && namespaceOf(object) == "111":
		return properties.Verdict{}, errors.New("connection reset")
	}
	if _, isText := namespaceOf(object).(string); !isText && namespaceOf(object) != nil {
		return properties.Verdict{Complaints: []properties.Complaint{{Reason: properties.ReasonWrongType, Field: "metadata.namespace", Message: "not text"}}}, nil
	}
	return properties.Verdict{Stored: object}, nil
}

func namespaceOf(object map[string]any) any {
	metadata, _ := object["metadata"].(map[string]any)
	return metadata["namespace"]
}
