/** Reads JSON, a key or the like: UTF-8, or the UTF-16 that a redirect in Windows PowerShell leaves. */
export { legacyHookDecode as decodeUnicode } from '@exodus/bytes/encoding-lite.js';
