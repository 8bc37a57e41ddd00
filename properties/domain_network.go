package properties

import (
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// The domains of places on a network or a disk.
var (
	// Ports run from 1 to 65535. A port in quotes is legal, but only numbers are drawn.
	Ports = Domain{&domain{
		name: "port", whole: &wholeRange{1, 65535}, text: isPort, numeric: true,
		common:   valueList(5433, 80, 30080),
		rare:     valueList(1, 65535),
		harmless: valueList(31457, 30871, 32063, 31729), usual: anyValue,
	}}

	// Hosts are the names or addresses of machines.
	Hosts = Domain{&domain{
		name: "host", text: func(s string) bool { return isSubdomain(s) || isAddress(s) },
		alphabet: lowerRunes + "-.", longest: validation.DNS1123SubdomainMaxLength,
		common:   valueList("db.example.com", "192.0.2.10", "db-0.db.shop.svc.cluster.local"),
		rare:     valueList("111", "no", "1.10", "fd00::"),
		harmless: valueList("zqvexa.example.com", "xkwomb.example.com"),
	}}

	// IngressHosts are the names that a route or a certificate serves, wildcards included.
	IngressHosts = Domain{&domain{
		name: "ingress-host",
		text: func(s string) bool {
			return isSubdomain(s) && !isAddress(s) || len(validation.IsWildcardDNS1123Subdomain(s)) == 0
		},
		alphabet: lowerRunes + "-.", longest: validation.DNS1123SubdomainMaxLength,
		common:   valueList("*.example.com", "shop.example.com"),
		rare:     valueList("111", "no", longestLabel+".example.com"),
		harmless: Hosts.harmless,
	}}

	// Addresses are IPv4 and IPv6 addresses, those that mean "any" included.
	Addresses = Domain{&domain{
		name: "address", text: isAddress,
		common:   valueList("::", "0.0.0.0", "fd00::1"),
		rare:     valueList("::1", "fd00::", "1:2:3:4:5:6:7:8"),
		harmless: valueList("10.0.0.37", "10.0.0.59"),
	}}

	// Endpoints are a host and a port. One to listen on may lack the host.
	Endpoints = Domain{&domain{
		name: "endpoint", text: isEndpoint,
		common:   valueList("[::]:8081", "0.0.0.0:8081", ":8081"),
		rare:     valueList("[fd00::1]:8081", "12:30"),
		harmless: valueList("zqvexa.example.com:31457", "xkwomb.example.com:30871"),
	}}

	// CIDRs are ranges of addresses.
	CIDRs = Domain{&domain{
		name: "cidr", text: isCIDR,
		common:   valueList("0.0.0.0/0", "::/0", "fd00::/8"),
		rare:     valueList("192.0.2.10/32", "::1/128"),
		harmless: valueList("10.37.0.0/16", "10.59.0.0/16"),
	}}

	// Paths lead to a file, or to a page of a server.
	Paths = Domain{&domain{
		name: "path", text: isLine, alphabet: mixedRunes + "///-_. *#:+", longest: 120,
		common:   valueList("/srv/shop", "/api/v1.2/status"),
		rare:     valueList("/", "/api(/|$)(.*)", "/data/copy #2", "/data/a: b", `C:\data\new`, "*.log", "~"),
		harmless: valueList("/zqvexa", "/xkwomb"),
	}}

	// URLs are absolute, with a scheme and a host.
	URLs = Domain{&domain{
		name: "url", text: isURL,
		common:   valueList("https://example.com/hook?team=a&env=b", "http://db.shop.svc:8081", "https://bot:s3cret@example.com/a%20b"),
		rare:     valueList("http://[fd00::1]:8081", "https://example.com/#/a,b", "https://example.com/it's+ok", "https://example.com/a:"),
		harmless: valueList("https://zqvexa.example.com", "https://xkwomb.example.com"),
	}}
)

func isPort(s string) bool {
	n, err := strconv.Atoi(s)
	return err == nil && strconv.Itoa(n) == s && len(validation.IsValidPortNum(n)) == 0
}

func isAddress(s string) bool {
	address, err := netip.ParseAddr(s)
	return err == nil && address.Zone() == ""
}

func isEndpoint(s string) bool {
	host, port, err := net.SplitHostPort(s)
	return err == nil && isPort(port) && (host == "" || isSubdomain(host) || isAddress(host))
}

func isCIDR(s string) bool {
	prefix, err := netip.ParsePrefix(s)
	return err == nil && prefix == prefix.Masked()
}

func isURL(s string) bool {
	u, err := url.Parse(s)
	return err == nil && u.Scheme != "" && u.Host != "" && isLine(s) && !strings.ContainsAny(s, ` "<>\^{|}`+"`")
}
