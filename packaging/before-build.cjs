// Everything is bundled. False tells electron-builder to leave node_modules out.
exports.default = async () => false;
