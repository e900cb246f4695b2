import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { findInHome } from '../../common/files/paths.ts';
import type { LanguageEnvironment } from '../shared/environment.ts';
import { findSubdirectory, findToolHome, readSettingsFile, removeUrlCredentials } from '../shared/user-settings.ts';
import { platform } from '../../common/platform.ts';

/** The id of the Maven repository that serves the user's downloaded artifacts. */
const USER_REPOSITORY_ID = 'fixproof-downloaded';

const escapeXml = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');

/** Returns a settings.xml with the user's mirrors and proxies, without credentials. */
function createMavenSettings(localRepository: string, userRepository: string | undefined): string {
  const userSettings = readSettingsFile(findInHome('.m2/settings.xml')).replace(/<!--[^]*?-->/g, '');
  const extractElement = (name: string) => new RegExp(`<${name}>[^]*?</${name}>`).exec(userSettings)?.[0] ?? '';
  const mirrorsAndProxies = removeUrlCredentials(extractElement('mirrors') + extractElement('proxies'))
    .replace(/<(username|password)>[^]*?<\/\1>/g, '')
    .replaceAll('<mirrorOf>', `<mirrorOf>!${USER_REPOSITORY_ID},`);
  const profile = userRepository ? createUserRepositoryProfile(userRepository) : '';
  return `<settings><localRepository>${escapeXml(localRepository)}</localRepository>${mirrorsAndProxies}${profile}</settings>\n`;
}

function createUserRepositoryProfile(directory: string): string {
  const repository = `<id>${USER_REPOSITORY_ID}</id><url>${escapeXml(pathToFileURL(directory).href)}</url><releases><checksumPolicy>ignore</checksumPolicy></releases>`;
  return `<profiles><profile><id>fixproof</id>
<repositories><repository>${repository}</repository></repositories>
<pluginRepositories><pluginRepository>${repository}</pluginRepository></pluginRepositories>
</profile></profiles><activeProfiles><activeProfile>fixproof</activeProfile></activeProfiles>`;
}

function createJvmOptions(homeDirectory: string, temporaryDirectory: string | undefined): string {
  return [
    // The JVM takes the home directory from the account, not from $HOME.
    `-Duser.home="${homeDirectory}"`,
    `-Djava.io.tmpdir="${temporaryDirectory}"`,
    // Maven's offline mode would otherwise also refuse file: repositories.
    '-Daether.offline.protocols=file',
    // The macOS sandbox does not recognize the loopback address of a dual-stack socket.
    ...(platform.isMacOS ? ['-Djava.net.preferIPv4Stack=true'] : []),
  ].join(' ');
}

export const javaEnvironment: LanguageEnvironment = {
  programs: ['java', 'mvn', 'gradle'],
  toolchainHomes: { SDKMAN_DIR: ['.sdkman'], JAVA_HOME: [], MAVEN_HOME: [], GRADLE_HOME: [], ANDROID_HOME: [] },
  // A JDK, and Maven.
  installationMarkers: ['release', 'bin/m2.conf'],
  caches: ['maven', 'gradle'],
  homeLinks: { '.m2/wrapper': 'maven-wrapper' },
  setUp({ hasFile, getCachePath, homeDirectory }) {
    const [usesMaven, usesGradle] = [hasFile('pom.xml'), hasFile('.gradle', '.gradle.kts')];
    const usesJava = usesMaven || usesGradle;
    const gradleHome = findToolHome('GRADLE_USER_HOME', '.gradle');
    const mavenDownloads = usesMaven ? findInHome('.m2/repository') : undefined;
    const gradleDownloads = usesGradle ? findSubdirectory(gradleHome, 'caches/modules-2') : undefined;
    return {
      readablePaths: [mavenDownloads, gradleDownloads],
      seeds: [
        {
          source: hasFile('gradlew') ? findSubdirectory(gradleHome, 'wrapper/dists') : undefined,
          target: 'gradle/wrapper/dists',
          linkDepth: 3,
        },
        {
          source: hasFile('mvnw') ? findSubdirectory(findInHome('.m2/wrapper'), 'dists') : undefined,
          target: 'maven-wrapper/dists',
          linkDepth: 2,
        },
      ],
      getHomeFiles: () => ({
        '.m2/settings.xml': usesJava ? createMavenSettings(getCachePath('maven'), mavenDownloads) : '',
        '.m2/toolchains.xml': usesJava ? readSettingsFile(findInHome('.m2/toolchains.xml')) : '',
      }),
      getVariables: (inherited) => ({
        GRADLE_USER_HOME: getCachePath('gradle'),
        ...(gradleDownloads && { GRADLE_RO_DEP_CACHE: path.dirname(gradleDownloads) }),
        ...(usesJava && { JAVA_TOOL_OPTIONS: createJvmOptions(homeDirectory, inherited.TMPDIR) }),
      }),
    };
  },
};
