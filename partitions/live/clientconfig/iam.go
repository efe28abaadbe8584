package clientconfig

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/twmb/franz-go/pkg/sasl"
	msk "github.com/twmb/franz-go/pkg/sasl/aws"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
)

const userAgent = "evenkeel"

var errNoRegion = stepFailed("the AWS region", errors.New("the broker's host name has no region in it; set AWS_REGION"))

// iamSignature is the mechanism AWS_MSK_IAM.
type iamSignature struct{ identity *renewing[awsIdentity] }

func iamMechanism(_ File, l login) (sasl.Mechanism, error) {
	identity, err := awsIdentityFor(l)
	return iamSignature{identity}, err
}

func (iamSignature) Name() string { return "AWS_MSK_IAM" }

func (m iamSignature) Authenticate(ctx context.Context, addr string) (sasl.Session, []byte, error) {
	id, err := m.identity.get(ctx)
	if err != nil {
		return nil, nil, err
	}
	auth := msk.Auth{AccessKey: id.keys.AccessKeyID, SecretKey: id.keys.SecretAccessKey, SessionToken: id.keys.SessionToken, UserAgent: userAgent}
	session, first, err := auth.AsManagedStreamingIAMMechanism().Authenticate(ctx, addr)
	if err != nil && strings.Contains(err.Error(), "region") { // franz-go tells this only in words
		return nil, nil, errNoRegion
	}
	return session, first, err
}

// iamToken is MSK IAM in the form of OAUTHBEARER, whose token is a signed URL.
type iamToken struct{ identity *renewing[awsIdentity] }

func iamTokenMechanism(l login) (sasl.Mechanism, error) {
	identity, err := awsIdentityFor(l)
	return iamToken{identity}, err
}

func (iamToken) Name() string { return "OAUTHBEARER" }

var regionInHost = regexp.MustCompile(`\.([a-z]+(?:-[a-z]+)+-\d+)\.(?:vpce\.)?(?:amazonaws|api)\.`)

func (m iamToken) Authenticate(ctx context.Context, addr string) (sasl.Session, []byte, error) {
	id, err := m.identity.get(ctx)
	if err != nil {
		return nil, nil, err
	}
	var named string
	if match := regionInHost.FindStringSubmatch(strings.ToLower(addr)); match != nil {
		named = match[1]
	}
	region := cmp.Or(named, id.region)
	if region == "" {
		return nil, nil, errNoRegion
	}
	token, err := signedURL(ctx, id.keys, region)
	if err != nil {
		return nil, nil, stepFailed("a token for MSK IAM", err)
	}
	return oauth.Auth{Token: token}.AsMechanism().Authenticate(ctx, addr)
}

// signedURL makes the token that Amazon's aws-msk-iam-auth makes. Nobody requests the URL.
func signedURL(ctx context.Context, keys aws.Credentials, region string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://kafka."+region+".amazonaws.com/?Action=kafka-cluster%3AConnect&X-Amz-Expires=900", nil)
	if err != nil {
		return "", err
	}
	emptyBody := fmt.Sprintf("%x", sha256.Sum256(nil))
	signed, _, err := v4.NewSigner().PresignHTTP(ctx, keys, req, emptyBody, "kafka-cluster", region, time.Now())
	return base64.RawURLEncoding.EncodeToString([]byte(signed + "&User-Agent=" + userAgent)), err
}
