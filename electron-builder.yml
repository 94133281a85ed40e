# Build with `npm run package`. docs/threat-model.md says what the fuses are for.
appId: dev.range-studio.desktop
copyright: Copyright © The Range Studio authors
artifactName: range-studio-${version}-${os}-${arch}.${ext}
publish: null
directories:
  output: release
  buildResources: packaging

# A deb must have these. The workflow puts the repository's own address in their place.
extraMetadata:
  homepage: https://range-studio.invalid
  author: { name: The Range Studio authors, email: maintainers@range-studio.invalid }

beforeBuild: packaging/before-build.cjs
files:
  - package.json
  - from: dist
    to: dist
    filter: [node/**, preload/**, renderer/**, verifier.html]

# Outside the archive, since a shell runs recipes and users browse examples.
extraResources:
  - { from: recipes, to: recipes, filter: ["**", "!**/*.test.ts"] }
  - { from: examples, to: examples, filter: ["**", "!**/*.test.ts"] }
  - { from: docs, to: docs }
  - { from: packaging/icons, to: packaging/icons }
  - { from: LICENSE, to: LICENSE.txt }
  - { from: dist/THIRD-PARTY-NOTICES.txt, to: THIRD-PARTY-NOTICES.txt }

electronLanguages: [en-US, en]
electronFuses:
  runAsNode: false
  enableNodeOptionsEnvironmentVariable: false
  enableNodeCliInspectArguments: false
  onlyLoadAppFromAsar: true
  enableEmbeddedAsarIntegrityValidation: true
  grantFileProtocolExtraPrivileges: false
  # The app has no cookie, and encrypting none would still ask for the user's keychain.
  enableCookieEncryption: false
  # Changing fuses breaks the signature that Apple's processors require.
  resetAdHocDarwinSignature: true

linux:
  target: [deb, AppImage]
  # `range-studio` is the command line, from the npm package.
  executableName: range-studio-desktop
  syncDesktopName: true
  icon: packaging/icons
  category: Development
  synopsis: Draw, build, run, replay and verify cyber ranges
  mimeTypes:
    - application/x-range-definition
    - application/x-asciicast
    - application/vnd.tcpdump.pcap
    - application/x-pcapng
  desktop:
    entry:
      GenericName: Cyber range studio
      Keywords: range;security;docker;pcap;evidence;

appImage:
  # The default is --no-sandbox.
  executableArgs: []

deb:
  packageName: range-studio-desktop
  packageCategory: devel
  appArmorProfile: packaging/apparmor-profile
  depends:
    - libasound2t64 | libasound2
    - libgbm1
    - libgtk-3-0t64 | libgtk-3-0
    - libnss3
    - wireshark-common
    - xdg-utils
  recommends: [docker-ce | docker.io | docker-desktop, openssh-client]
  fpm:
    - packaging/mime.xml=/usr/share/mime/packages/range-studio-desktop.xml
    - LICENSE=/usr/share/doc/range-studio-desktop/copyright

mac:
  target: [{ target: dmg, arch: [arm64, x64] }]
  icon: packaging/icon-mac.png
  category: public.app-category.developer-tools
  fileAssociations:
    - { ext: cast, name: Terminal recording, role: Viewer, rank: Default }
    - { ext: [pcap, pcapng], name: Packet capture, role: Viewer, rank: Alternate }
    - { ext: [yaml, yml], name: Range definition, role: Editor, rank: Alternate }

win:
  target: nsis
  icon: packaging/icons/256x256.png
  # The installer makes the app the default for these, so it leaves .pcap and .yaml alone.
  fileAssociations:
    - { ext: cast, name: RangeStudio.cast, description: Terminal recording }

nsis:
  oneClick: false
  # electron-builder registers file types only for all users.
  perMachine: true
  allowToChangeInstallationDirectory: true
