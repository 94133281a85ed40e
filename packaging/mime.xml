<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-range-definition">
    <comment>Cyber range definition</comment>
    <sub-class-of type="application/yaml"/>
    <sub-class-of type="application/x-yaml"/>
    <sub-class-of type="text/plain"/>
    <icon name="range-studio-desktop"/>
    <glob pattern="range.yaml" weight="60"/>
    <glob pattern="range.yml" weight="60"/>
  </mime-type>
  <mime-type type="application/x-asciicast">
    <comment>Terminal recording</comment>
    <sub-class-of type="text/plain"/>
    <glob pattern="*.cast"/>
  </mime-type>
</mime-info>
