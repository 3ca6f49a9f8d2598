// AWS's profiles and roles, through AWS's own package. Nothing here runs unless the caller or AWS_PROFILE asks.
import { network } from "#network";
import { fail } from "../../core/errors.ts";
import { importOptional } from "../../core/optional.ts";
import { environment } from "../../core/runtime.ts";
import { describe } from "../../core/text.ts";

export interface Keys {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
}

export interface Profile {
  readonly region?: string;
  readonly endpoint?: string;
  /** Renewed before they expire. */
  keys(): Promise<Keys>;
  /** Has the keys looked for again. */
  forget(): void;
}

type Sections = Record<string, Record<string, string | undefined> | undefined>;

const PURPOSE = "Using an AWS profile or role";

/** Stores share a profile, since finding its keys may run a program or ask a server. */
const profiles = new Map<string, Promise<Profile>>();

async function loadProfile(name: string | undefined): Promise<Profile> {
  const { defaultProvider } = await importOptional<{ defaultProvider(settings: object): Profile["keys"] }>(
    "@aws-sdk/credential-provider-node",
    PURPOSE,
  );
  const { parseKnownFiles } = await importOptional<{ parseKnownFiles(settings: object): Promise<Sections> }>(
    "@smithy/core/config",
    PURPOSE,
    "@smithy/core",
  );
  const sections = await parseKnownFiles({ ignoreCache: true });
  // For a name that it lacks, the package would go on to the machine's own role.
  if (name && !Object.hasOwn(sections, name))
    fail("INVALID_ARGUMENT", `AWS's config and credentials files have no profile ${describe(name)}.`);
  const { region, services, endpoint_url } = sections[name ?? "default"] ?? {};
  const httpsAgent = await network.proxyFor(new URL(`https://sts.${region ?? "us-east-1"}.amazonaws.com`));
  const clientConfig = httpsAgent && { requestHandler: { httpsAgent } };
  let provider: Profile["keys"] | undefined;
  return {
    region,
    endpoint: sections[`services.${services}`]?.["s3.endpoint_url"] ?? endpoint_url,
    async keys() {
      provider ??= defaultProvider({ profile: name, ignoreCache: true, clientConfig });
      // The package's message may quote a program's arguments and output, so it is not passed on.
      const { accessKeyId, secretAccessKey, sessionToken } = await provider().catch(() =>
        fail(
          "FILE_ACCESS",
          `Found no keys for ${name ? `the AWS profile ${describe(name)}` : "an AWS role"}. To see why, run: aws sts get-caller-identity${name ? ` --profile ${name}` : ""}`,
        ),
      );
      return { accessKeyId, secretAccessKey, sessionToken };
    },
    forget() {
      provider = undefined;
    },
  };
}

/** Without a name, AWS's whole search: the default profile, and then the roles of this container or machine. */
export function profileNamed(name: string | undefined): Promise<Profile> {
  const key = JSON.stringify([name, ...["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"].map(environment)]);
  const profile = profiles.get(key) ?? loadProfile(name);
  profiles.set(key, profile);
  profile.catch(() => profiles.delete(key));
  return profile;
}
