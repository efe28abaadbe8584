package partitions

import (
	"errors"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/evenkeel-kafka/evenkeel/internal/invalid"
	"github.com/evenkeel-kafka/evenkeel/internal/spell"
)

// severalIDs matches a range of ids, or a list with another separator than commas.
var severalIDs = regexp.MustCompile(`^\d+(([-–;\s]|\.\.)+\d+)+$`)

// BrokerIDs turns what an operator calls brokers into their ids, in the same
// order. A name is an id, a host, a host and port, or a host without its domain;
// letter case does not matter. A broker that is down has only its id.
//
// A name that fits no broker, or several, is an error that matches [ErrInvalid].
func (s Snapshot) BrokerIDs(names ...string) ([]int32, error) {
	var ids []int32
	var errs []error
	var known BrokerSet
	for _, name := range names {
		name = strings.TrimSpace(name)
		if n, err := strconv.ParseInt(name, 10, 32); err == nil {
			if known == nil {
				known = s.known()
			}
			ids = append(ids, int32(n))
			if !known[int32(n)] {
				errs = append(errs, invalid.Errorf("%s", s.unknownOrStopped(int32(n))))
			}
			continue
		}
		switch found := s.brokersAt(name); {
		case len(found) == 0 && severalIDs.MatchString(name):
			errs = append(errs, invalid.Errorf("%q is neither a broker id nor a host; list ids with commas, such as 1,2,3", name))
		case len(found) == 0:
			errs = append(errs, invalid.Errorf("no live broker is on host %q; name a broker that is down by its id", name))
		case len(found) == 1:
			ids = append(ids, found[0])
		default:
			errs = append(errs, invalid.Errorf("host %q has several brokers, %s; name one by its id, or by host and port", name, spell.IDs(found)))
		}
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	return ids, nil
}

func (s Snapshot) brokersAt(name string) []int32 {
	var exact, short []int32
	for _, b := range s.Brokers {
		label, _, _ := strings.Cut(b.Host, ".")
		switch {
		case b.Host == "":
		case strings.EqualFold(name, b.Host), strings.EqualFold(name, net.JoinHostPort(b.Host, strconv.Itoa(int(b.Port)))):
			exact = append(exact, b.ID)
		case strings.EqualFold(name, label):
			short = append(short, b.ID)
		}
	}
	if exact == nil {
		exact = short
	}
	slices.Sort(exact)
	return exact
}
