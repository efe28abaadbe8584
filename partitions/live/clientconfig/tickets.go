package clientconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	krb5 "github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
)

// A principal is a Kerberos user.
type principal struct{ name, realm string }

func (p principal) String() string { return p.name + "@" + p.realm }

// granter returns the service that a ticket-granting ticket of p is for.
func (p principal) granter() types.PrincipalName {
	return types.NewPrincipalName(nametype.KRB_NT_SRV_INST, "krbtgt/"+p.realm)
}

// A ticket is a ticket-granting ticket. It is kept apart from gokrb5's client,
// which renews none from a cache, and none without a goroutine that never ends.
type ticket struct {
	owner                 principal
	encoded               []byte
	key                   types.EncryptionKey
	start, end, renewTill time.Time
}

func issued(owner principal, reply messages.KDCRepFields) (ticket, error) {
	encoded, err := reply.Ticket.Marshal()
	part := reply.DecryptedEncPart
	return ticket{owner, encoded, part.Key, time.Now(), part.EndTime, part.RenewTill}, err
}

func (t ticket) renewable() bool { return t.renewTill.After(t.end) }

// client returns a client that has only this ticket, and takes it for new.
func (t ticket) client(conf *config.Config) (*krb5.Client, error) {
	entry := &credentials.Credential{Ticket: t.encoded, Key: t.key, AuthTime: time.Now(), EndTime: t.end}
	entry.Server.PrincipalName = t.owner.granter()
	cache := &credentials.CCache{Credentials: []*credentials.Credential{entry}}
	cache.DefaultPrincipal.Realm = t.owner.realm
	cache.DefaultPrincipal.PrincipalName = types.NewPrincipalName(nametype.KRB_NT_PRINCIPAL, t.owner.name)
	return krb5.NewFromCCache(cache, conf)
}

// renewed does what kinit -R does, in memory.
func (t ticket) renewed(conf *config.Config) (ticket, error) {
	var old messages.Ticket
	if err := old.Unmarshal(t.encoded); err != nil {
		return ticket{}, err
	}
	c, err := t.client(conf)
	if err != nil {
		return ticket{}, err
	}
	defer c.Destroy()
	_, reply, err := c.TGSREQGenerateAndExchange(t.owner.granter(), t.owner.realm, old, t.key, true)
	if err != nil {
		return ticket{}, err
	}
	return issued(t.owner, reply.KDCRepFields)
}

// A ticketSource gets tickets as Java's Krb5LoginModule does: from the cache, and
// failing that with the keytab. It reads each file again when it needs a ticket.
type ticketSource struct {
	conf          *config.Config
	owner         principal // with a cache alone, it may be unknown until that is read
	cache, keytab string    // paths; either may be empty

	held    ticket // the last one that came from the cache, or its renewal
	timer   *time.Timer
	tickets renewing[ticket]
}

// ticketsFor checks the files that l names, and does not ask the KDC.
func ticketsFor(l login, conf *config.Config) (*renewing[ticket], error) {
	s := &ticketSource{conf: conf}
	s.tickets.fetch = s.fetch
	if p := l.option("principal"); p.set() {
		name, realm, _ := strings.Cut(p.value, "@")
		s.owner = principal{name, cmp.Or(realm, conf.LibDefaults.DefaultRealm)}
		if s.owner.realm == "" {
			return nil, p.errorf("it has no realm, and krb5.conf has no default_realm; write it as NAME@REALM")
		}
	}
	if l.isOn("useTicketCache") {
		s.cache = cmp.Or(l.options["ticketCache"], os.Getenv("KRB5CCNAME"), fmt.Sprintf("/tmp/krb5cc_%d", os.Getuid()))
	}
	if !l.isOn("useKeyTab") {
		if _, err := s.readCache(); err != nil {
			return nil, l.from.errorf("%w", err)
		}
		return &s.tickets, nil
	}
	s.keytab = l.options["keyTab"]
	if s.keytab == "" || s.owner.name == "" {
		return nil, l.from.errorf(`useKeyTab=true needs keyTab="…" and principal="…"`)
	}
	if _, _, err := s.readKeytab(); err != nil && s.cache == "" {
		return nil, l.from.errorf("%w", err)
	}
	return &s.tickets, nil
}

func (s *ticketSource) fetch(ctx context.Context) (ticket, time.Time, error) {
	var errs []string
	for _, way := range []struct {
		path string
		get  func(context.Context) (ticket, error)
	}{{s.cache, s.fromCache}, {s.keytab, s.fromKeytab}} {
		if way.path == "" {
			continue
		}
		t, err := way.get(ctx)
		if err == nil {
			return t, t.end, nil
		}
		errs = append(errs, err.Error())
	}
	step := "a Kerberos ticket"
	if s.owner.name != "" {
		step += fmt.Sprintf(" for %q", s.owner)
	}
	return ticket{}, time.Time{}, stepFailed(step, errors.New(strings.Join(errs, "; ")))
}

// fromCache returns the cache's ticket or the one that it holds, whichever lasts
// longer, and renews that in the second half of its life.
func (s *ticketSource) fromCache(ctx context.Context) (ticket, error) {
	cached, err := s.readCache()
	if err == nil && cached.end.After(s.held.end) {
		s.held, s.owner = cached, cached.owner // a later kinit as another user is not followed
	}
	if old := s.held; old.renewable() && time.Until(old.end) < old.end.Sub(old.start)/2 {
		renewed, failure := askKDC(ctx, func() (ticket, error) { return old.renewed(s.conf) })
		if failure == nil { // otherwise the old one serves while it lasts
			s.held = renewed
		}
	}
	left := time.Until(s.held.end)
	if left <= 0 {
		return ticket{}, cmp.Or(err, fmt.Errorf("the ticket in %s has expired; run kinit", shown(s.cache)))
	}
	// A ticket can be renewed only while it is valid, and no login may come in that
	// time. The timers end when the ticket can be renewed no further.
	if s.timer != nil {
		s.timer.Stop()
	}
	if s.held.renewable() {
		s.timer = time.AfterFunc(left*2/3, func() { _, _ = s.tickets.get(context.Background()) })
	}
	return s.held, nil
}

func (s *ticketSource) readCache() (ticket, error) {
	fail := func(err error) (ticket, error) {
		return ticket{}, fmt.Errorf("the ticket cache %s: %w", shown(s.cache), err)
	}
	const advice = "set KRB5CCNAME=FILE:PATH, and run kinit"
	if kind, _, found := strings.Cut(s.cache, ":"); found && slices.Contains([]string{"KEYRING", "KCM", "DIR", "API", "MEMORY", "MSLSA"}, kind) {
		return fail(errors.New("only a file can be read; " + advice))
	}
	data, err := readLimited(strings.TrimPrefix(s.cache, "FILE:"))
	if err != nil {
		return fail(fmt.Errorf("%w; %s", err, advice))
	}
	var cache credentials.CCache
	if withoutPanic(func() error { return cache.Unmarshal(data) }) != nil {
		return fail(errors.New("it is damaged, or is no ticket cache; run kinit"))
	}
	owner := principal{cache.GetClientPrincipalName().PrincipalNameString(), cache.GetClientRealm()}
	if s.owner.name != "" && owner != s.owner {
		return fail(fmt.Errorf("it is for %q, not for %q; run kinit", owner, s.owner))
	}
	entry, found := cache.GetEntry(owner.granter())
	if !found {
		return fail(errors.New("it holds no ticket-granting ticket; run kinit"))
	}
	return ticket{owner, entry.Ticket, entry.Key, entry.StartTime, entry.EndTime, entry.RenewTill}, nil
}

func (s *ticketSource) fromKeytab(ctx context.Context) (ticket, error) {
	keys, ciphers, err := s.readKeytab()
	if err != nil {
		return ticket{}, err
	}
	conf, owner := *s.conf, s.owner
	conf.LibDefaults.DefaultTktEnctypeIDs = ciphers // the KDC must answer with a key that we have
	return askKDC(ctx, func() (ticket, error) {
		// Active Directory does not answer the offer of FAST as gokrb5 demands.
		c := krb5.NewWithKeytab(owner.name, owner.realm, keys, &conf, krb5.DisablePAFXFAST(true))
		request, err := messages.NewASReqForTGT(owner.realm, &conf, c.Credentials.CName())
		if err != nil {
			return ticket{}, err
		}
		reply, err := c.ASExchange(owner.realm, request, 0)
		if err != nil {
			return ticket{}, err
		}
		return issued(owner, reply.KDCRepFields)
	})
}

// readKeytab also returns the ciphers for which the keytab has a key of the owner's.
func (s *ticketSource) readKeytab() (*keytab.Keytab, []int32, error) {
	fail := func(err error) (*keytab.Keytab, []int32, error) {
		return nil, nil, fmt.Errorf("the keytab %s: %w", shown(s.keytab), err)
	}
	data, err := readLimited(strings.TrimPrefix(strings.TrimPrefix(s.keytab, "FILE:"), "file:"))
	if err != nil {
		return fail(err)
	}
	keys := keytab.New()
	if withoutPanic(func() error { return keys.Unmarshal(data) }) != nil { // its errors quote the keys
		return fail(errors.New("it is damaged, or is no keytab"))
	}
	ciphers := slices.DeleteFunc(aesCiphers(), func(cipher int32) bool {
		_, _, err := keys.GetEncryptionKey(types.NewPrincipalName(nametype.KRB_NT_PRINCIPAL, s.owner.name), s.owner.realm, 0, cipher)
		return err != nil
	})
	if len(ciphers) == 0 {
		return fail(fmt.Errorf("it has no AES key for %q; klist -ke lists what it has", s.owner))
	}
	return keys, ciphers, nil
}
