package helm

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/binary"
	"encoding/pem"
	"fmt"
	"hash/fnv"
	"maps"
	"math/big"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/samber/lo"
	"golang.org/x/crypto/bcrypt"

	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/internal/memo"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/instrument"
)

// fixedTime is the fast path's clock.
var fixedTime = time.Date(2026, time.March, 14, 15, 26, 53, 0, time.UTC)

// A certificate has the fields of sprig's.
type certificate struct{ Cert, Key string }

var readyCertificates sync.Map

// readyCertificate stands for each that a template generates with this luck. It guards nothing.
func readyCertificate(luck int) certificate {
	ready, ok := readyCertificates.Load(luck)
	if !ok {
		ready, _ = readyCertificates.LoadOrStore(luck, newCertificate(luck))
	}
	return ready.(certificate)
}

func newCertificate(luck int) certificate {
	key := ed25519.NewKeyFromSeed(binary.BigEndian.AppendUint64(make([]byte, ed25519.SeedSize-8), uint64(luck)))
	cert := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "manifestfuzz"},
		NotBefore: fixedTime, NotAfter: fixedTime.AddDate(100, 0, 0),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	certDER, err := x509.CreateCertificate(rand.NewChaCha8([32]byte{}), cert, cert, key.Public(), key)
	if err != nil {
		panic(err)
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		panic(err)
	}
	return certificate{
		Cert: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER})),
		Key:  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})),
	}
}

// readyKeyFuncs spare Helm's engine the making of RSA keys: they are sprig's
// own functions, given one ready key.
func readyKeyFuncs(luck int) map[string]any {
	key := readyCertificate(luck).Key
	funcs := map[string]any{"genPrivateKey": func(string) string { return key }}
	for _, name := range []string{"genCA", "genSelfSignedCert", "genSignedCert"} {
		withKey := reflect.ValueOf(sprigFuncs[name+"WithKey"])
		funcs[name] = reflect.MakeFunc(reflect.TypeOf(sprigFuncs[name]), func(args []reflect.Value) []reflect.Value {
			return withKey.Call(append(slices.Clip(args), reflect.ValueOf(key)))
		}).Interface()
	}
	return funcs
}

func (w *worker) certificate() certificate {
	w.followHistory()
	return readyCertificate(w.current.history.Luck)
}

var soundHosts = memo.New[uint64, bool](1 << 20)

// certify fails for the addresses and names that sprig fails for.
func (w *worker) certify(name string, ips, hosts []any, days int) (certificate, error) {
	key, plain := hashValue([]any{name, append([]any{}, ips...), append([]any{}, hosts...)}, 0)
	if _, ok := soundHosts.Get(key); !ok || !plain {
		args := []reflect.Value{reflect.ValueOf(name), reflect.ValueOf(ips), reflect.ValueOf(hosts), reflect.ValueOf(days)}
		if err, ok := reflect.ValueOf(readyKeyFuncs(0)["genSelfSignedCert"]).Call(args)[1].Interface().(error); ok {
			return certificate{}, err
		}
		soundHosts.Put(key, true, 0)
	}
	return w.certificate(), nil
}

// keyFuncs replace those that make keys and certificates.
func (w *worker) keyFuncs() map[string]any {
	return map[string]any{
		"genPrivateKey":     func(string) string { return w.certificate().Key },
		"genCA":             func(string, int) certificate { return w.certificate() },
		"genCAWithKey":      func(string, int, string) certificate { return w.certificate() },
		"genSelfSignedCert": w.certify,
		"genSelfSignedCertWithKey": func(name string, ips, hosts []any, days int, _ string) (certificate, error) {
			return w.certify(name, ips, hosts, days)
		},
		"genSignedCert": func(name string, ips, hosts []any, days int, _ any) (certificate, error) {
			return w.certify(name, ips, hosts, days)
		},
		"genSignedCertWithKey": func(name string, ips, hosts []any, days int, _ any, _ string) (certificate, error) {
			return w.certify(name, ips, hosts, days)
		},
	}
}

// fixedFuncs replace the other functions that are slow, or differ from run to run.
func fixedFuncs() map[string]any {
	return lo.Assign(hashingFuncs(passwordHash), map[string]any{"now": func() time.Time { return fixedTime }})
}

func hashingFuncs(hash func(password string) string) map[string]any {
	return map[string]any{
		"bcrypt": hash,
		"htpasswd": func(user, password string) string {
			if strings.Contains(user, ":") {
				return "invalid username: " + user
			}
			return user + ":" + hash(password)
		},
	}
}

// quickHash is sprig's bcrypt at the least cost, which takes a millisecond in place of sixty.
func quickHash(password string) string {
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
	if err != nil {
		return sprigFuncs["bcrypt"].(func(string) string)(password)
	}
	return string(hash)
}

// passwordHash has the shape of a bcrypt hash.
func passwordHash(password string) string {
	sum := sha256.Sum256([]byte(password))
	return fmt.Sprintf("$2a$10$%x", sum)[:60]
}

// random returns a source that depends only on the luck, the file and the count of its
// calls, so that a file's output is the same whichever others are rendered.
func (w *worker) random() *rand.Rand {
	w.followHistory()
	w.draws++
	name := fnv.New64a()
	_, _ = name.Write([]byte(w.file.id))
	return rand.New(rand.NewPCG(name.Sum64()+uint64(w.current.history.Luck), w.draws))
}

func (w *worker) randomFuncs() map[string]any {
	const (
		digits  = "0123456789"
		letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	)
	draw := func(alphabet string) func(int) string {
		return func(n int) string {
			random, text := w.random(), make([]byte, max(n, 0))
			for i := range text {
				text[i] = alphabet[random.IntN(len(alphabet))]
			}
			return string(text)
		}
	}
	funcs := map[string]any{
		"randNumeric": draw(digits[1:]),
		// Letters alone, since a fault must come from an input and not from luck.
		"randAlpha": draw(letters), "randAlphaNum": draw(letters), "randAscii": draw(letters),
	}
	maps.Copy(funcs, instrument.Guard(funcs, userfile.MaxOutput))
	funcs["randInt"] = func(low, high int) int { return low + w.random().IntN(high-low) }
	funcs["randBytes"] = func(n int) (string, error) {
		text, err := funcs["randAscii"].(func(int) (string, error))(n)
		return base64.StdEncoding.EncodeToString([]byte(text)), err
	}
	funcs["shuffle"] = func(text string) string {
		runes := []rune(text)
		w.random().Shuffle(len(runes), func(i, j int) { runes[i], runes[j] = runes[j], runes[i] })
		return string(runes)
	}
	funcs["keys"] = w.keysOf
	funcs["values"] = func(dict map[string]any) []any {
		return lo.Map(w.keysOf(dict), func(key string, _ int) any { return dict[key] })
	}
	funcs["uuidv4"] = func() string {
		hex := draw("abcdef" + digits)(30)
		return fmt.Sprintf("%s-%s-4%s-a%s-%s", hex[:8], hex[8:12], hex[12:15], hex[15:18], hex[18:])
	}
	return funcs
}

// keysOf picks one of the orders that sprig leaves to chance.
func (w *worker) keysOf(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		own := slices.Sorted(maps.Keys(dict))
		if w.current.reordered {
			slices.Reverse(own)
		}
		keys = append(keys, own...)
	}
	return keys
}
