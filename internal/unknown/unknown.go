// Package unknown stands in for the values that only the cluster knows: those that
// are encrypted with SOPS, and those of objects that are not in the repository.
package unknown

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/manifestfuzz/manifestfuzz/internal/files/aliases"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// StandIn returns the text that takes the place of a value. It is a legal name, and differs from one value to the next.
func StandIn(name string) string { return fmt.Sprintf("unknown0%07x", model.Hash(name)>>36) }

var standIn = regexp.MustCompile(`(?i)unknown0[0-9a-f]{7}`)

// In reports whether a value is, or holds, a stand-in.
func In(value any) (found bool) {
	model.Walk(value, func(_ model.Path, leaf any) {
		text, _ := leaf.(string)
		found = found || standIn.MatchString(text)
	})
	return found
}

// IsEncrypted reports whether SOPS has encrypted an object.
func IsEncrypted(object map[string]any) bool {
	metadata, _ := object["sops"].(map[string]any)
	return metadata["mac"] != nil
}

// Decrypted returns an encrypted object as its controller gets it, with a stand-in for each encrypted value.
func Decrypted(object map[string]any) map[string]any {
	var plain any = map[string]any{}
	model.Walk(object, func(field model.Path, value any) {
		top, _ := field[0].Key()
		if text, _ := value.(string); IsCipherText(text) {
			if value = StandIn(field.String()); top == "binaryData" || top == "data" && object["kind"] == "Secret" {
				value = base64.StdEncoding.EncodeToString([]byte(StandIn(field.String())))
			}
		}
		if top != "sops" {
			plain = field.With(plain, value)
		}
	})
	return plain.(map[string]any)
}

// DecryptedText is [Decrypted] for a document. It leaves one that is not encrypted as it is.
func DecryptedText(text string) string {
	var object map[string]any
	if !IsCipherText(text) || aliases.Check(text) != nil || yaml.Unmarshal([]byte(text), &object) != nil || !IsEncrypted(object) {
		return text
	}
	// What was decoded can be encoded.
	plain, _ := yaml.Marshal(Decrypted(object))
	return string(plain)
}

// IsCipherText reports whether a text is, or holds, a value that SOPS has encrypted.
func IsCipherText(text string) bool { return strings.Contains(text, "ENC[AES256_GCM,") }
