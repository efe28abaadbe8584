package clientconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
)

const (
	// sessionName is Amazon's default. It must not change between renewals, as
	// the SDK's would: it is part of the principal, which a connection must keep.
	sessionName  = "aws-msk-iam-auth"
	globalRegion = "aws-global"
)

// An awsIdentity signs logins to MSK.
type awsIdentity struct {
	keys   aws.Credentials
	region string // from the environment or the profile; may be empty
}

// awsIdentityFor follows the options of Amazon's IAMLoginModule. Each renewal
// reads the SDK's files again, since other programs put new keys there.
func awsIdentityFor(l login) (*renewing[awsIdentity], error) {
	if (l.options["awsRoleAccessKeyId"] == "") != (l.options["awsRoleSecretAccessKey"] == "") {
		return nil, l.from.errorf("it needs both awsRoleAccessKeyId and awsRoleSecretAccessKey, or neither")
	}
	return &renewing[awsIdentity]{fetch: func(ctx context.Context) (awsIdentity, time.Time, error) {
		cfg, source, err := awsConfig(ctx, l)
		var id awsIdentity
		if err == nil {
			id.keys, err = cfg.Credentials.Retrieve(ctx)
		}
		if err != nil {
			return awsIdentity{}, time.Time{}, stepFailed("AWS credentials"+source, awsFailure(err, cfg, l))
		}
		if cfg.Region != globalRegion {
			id.region = cfg.Region
		}
		return id, id.keys.Expires, nil
	}}, nil
}

// awsConfig chooses in Amazon's order: the named profile if it exists, else the
// role, else the SDK's default chain. The source says which, for messages.
func awsConfig(ctx context.Context, l login) (cfg aws.Config, source string, err error) {
	role := l.options["awsRoleArn"]
	if profile := l.options["awsProfileName"]; profile != "" {
		cfg, err = loadAWSConfig(ctx, profile)
		_, missing := errors.AsType[config.SharedConfigProfileNotExistError](err)
		onlyThis := role == "" && strings.EqualFold(l.options["awsAddDefaultProviders"], "false")
		if !missing || onlyThis {
			return cfg, " from the profile " + shown(profile), err
		}
	}
	cfg, err = loadAWSConfig(ctx, "")
	if err != nil || role == "" {
		return cfg, "", err
	}
	client := sts.NewFromConfig(cfg, func(o *sts.Options) {
		o.Region = cmp.Or(l.options["awsStsRegion"], globalRegion)
		if l.isOn("awsShouldUseFips") {
			o.EndpointOptions.UseFIPSEndpoint = aws.FIPSEndpointStateEnabled
		}
		if id := l.options["awsRoleAccessKeyId"]; id != "" {
			o.Credentials = credentials.NewStaticCredentialsProvider(id, l.options["awsRoleSecretAccessKey"], l.options["awsRoleSessionToken"])
		}
	})
	cfg.Credentials = stscreds.NewAssumeRoleProvider(client, role, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName = cmp.Or(l.options["awsRoleSessionName"], sessionName)
		o.Duration = time.Hour // what STS gives Amazon's library
		if id := l.options["awsRoleExternalId"]; id != "" {
			o.ExternalID = &id
		}
	})
	return cfg, " for the role " + shown(role), nil
}

func loadAWSConfig(ctx context.Context, profile string) (aws.Config, error) {
	return config.LoadDefaultConfig(ctx,
		config.WithSharedConfigProfile(profile),
		config.WithDefaultRegion(globalRegion), // STS needs one
		config.WithLogger(logging.Nop{}),
		config.WithAssumeRoleCredentialOptions(func(o *stscreds.AssumeRoleOptions) {
			o.RoleSessionName = cmp.Or(o.RoleSessionName, sessionName)
		}),
		config.WithWebIdentityRoleCredentialOptions(func(o *stscreds.WebIdentityRoleOptions) {
			o.RoleSessionName = cmp.Or(o.RoleSessionName, sessionName)
		}))
}

// awsFailure leaves out what a server or a credential_process wrote, which can hold keys.
func awsFailure(err error, cfg aws.Config, l login) error {
	// The instance's role is the last place in the chain.
	if aws.IsCredentialsProvider(cfg.Credentials, (*ec2rolecreds.Provider)(nil)) {
		profile := cmp.Or(l.options["awsProfileName"], os.Getenv("AWS_PROFILE"), "default")
		return fmt.Errorf("there are none in AWS_ACCESS_KEY_ID, a web identity token, the profile %s of %s and %s, or the role of a container or instance",
			shown(profile),
			cmp.Or(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), config.DefaultSharedCredentialsFilename()),
			cmp.Or(os.Getenv("AWS_CONFIG_FILE"), config.DefaultSharedConfigFilename()))
	}
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok {
		return errors.New("its credential_process failed or printed no credentials; run that by hand to see why")
	}
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return fmt.Errorf("AWS answered %s; check the keys, and who may assume the role", shown(refusal.ErrorCode()))
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return errNoAnswer
	}
	return err
}
