package runtask

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/plangate/plangate/runtask/queue"
)

// keyring holds the HMAC keys. Any of them signs and opens; the first seals.
type keyring []key

type key struct {
	secret []byte
	cipher cipher.AEAD
}

func newKeyring(secrets []string) (keyring, error) {
	if len(secrets) == 0 || slices.Contains(secrets, "") {
		return nil, errors.New("the HMAC key is missing or empty")
	}
	var keys keyring
	for _, secret := range secrets {
		derived, err := hkdf.Key(sha256.New, []byte(secret), nil, "plangate stored run 1", 32)
		if err != nil {
			return nil, err
		}
		block, err := aes.NewCipher(derived)
		if err != nil {
			return nil, err
		}
		aead, err := cipher.NewGCMWithRandomNonce(block)
		if err != nil {
			return nil, err
		}
		keys = append(keys, key{[]byte(secret), aead})
	}
	return keys, nil
}

// leastKeyLength is 128 bits in hexadecimal. Anyone who sees one signed request can
// try keys against it at leisure.
const leastKeyLength = 32

func (keys keyring) hasShortKey() bool {
	return slices.ContainsFunc(keys, func(k key) bool { return len(k.secret) < leastKeyLength })
}

func (keys keyring) verifies(body []byte, signature string) bool {
	given, err := hex.DecodeString(signature)
	return err == nil && slices.ContainsFunc(keys, func(k key) bool {
		mac := hmac.New(sha512.New, k.secret)
		mac.Write(body)
		return hmac.Equal(mac.Sum(nil), given)
	})
}

// seal binds the value to its run, so that rows cannot be swapped.
func seal[T request | Verdict](keys keyring, id queue.ID, value T) ([]byte, error) {
	plain, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	return keys[0].cipher.Seal(nil, nil, plain, []byte(id)), err
}

var errNoKey = errors.New("the run was stored under an HMAC key that this process does not have")

func unseal[T request | Verdict](keys keyring, id queue.ID, sealed []byte) (value T, err error) {
	for _, k := range keys {
		if plain, err := k.cipher.Open(nil, nil, sealed, []byte(id)); err == nil {
			err = json.Unmarshal(plain, &value)
			return value, err
		}
	}
	return value, errNoKey
}
