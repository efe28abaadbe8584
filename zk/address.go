package zk

import (
	"net"
	"net/netip"
	"path"
	"strconv"
	"strings"
	"unicode"
)

const defaultPort = "2181"

// parseAddress splits a value of Kafka's zookeeper.connect. The chroot is empty
// or starts with a slash.
func parseAddress(addr string) (servers []string, chroot string, err error) {
	bad := func(why string) error {
		return failf(errInvalid, "ZooKeeper address %q %s; write HOST[:PORT][,HOST[:PORT]...][/CHROOT]", addr, why)
	}
	if strings.Contains(addr, "://") {
		return nil, "", bad("has a scheme")
	}
	hosts, rest, _ := strings.Cut(strings.TrimSpace(addr), "/")
	rest = strings.TrimSuffix(rest, "/")
	if rest != "" {
		chroot = "/" + rest
		if strings.Contains(chroot, ",") {
			return nil, "", bad("has its chroot before the last host")
		}
		if path.Clean(chroot) != chroot || strings.ContainsFunc(chroot, unicode.IsControl) {
			return nil, "", bad("has a chroot that is not a plain path")
		}
	}
	for server := range strings.SplitSeq(hosts, ",") {
		server = strings.TrimSpace(server)
		host, port, err := net.SplitHostPort(server)
		if err != nil {
			host, port = strings.TrimSuffix(strings.TrimPrefix(server, "["), "]"), defaultPort
		}
		_, notIP := netip.ParseAddr(host)
		if host == "" || notIP != nil && strings.ContainsAny(host, ":[] \t") {
			return nil, "", bad("has an empty or malformed host")
		}
		if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
			return nil, "", bad("has a port that is not a number from 1 to 65535")
		}
		servers = append(servers, net.JoinHostPort(host, port))
	}
	return servers, chroot, nil
}
