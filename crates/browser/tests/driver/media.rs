//! WebGL frames that nobody sees are left out, and Web Audio keeps the page's time.

use crate::harness::{block_on, check, open, run};

/// Each frame is one point that fills the canvas, with a red of the frame's number. `pixel()` reads it back.
const SCENE: &str = "<canvas id=view width=8 height=8></canvas><script>
  let realDraws = 0;
  const { prototype } = WebGL2RenderingContext, { drawArrays } = prototype;
  prototype.drawArrays = function (...all) { realDraws++; drawArrays.apply(this, all) };
  const gl = view.getContext('webgl2'), program = gl.createProgram(), colour = new Float32Array([0, 0, 0, 1]);
  for (const [kind, text] of [
    [gl.VERTEX_SHADER, 'void main() { gl_Position = vec4(0, 0, 0, 1); gl_PointSize = 8.; }'],
    [gl.FRAGMENT_SHADER, 'precision mediump float; uniform vec4 colour; void main() { gl_FragColor = colour; }'],
  ]) { const shader = gl.createShader(kind); gl.shaderSource(shader, text); gl.compileShader(shader); gl.attachShader(program, shader) }
  gl.linkProgram(program); gl.useProgram(program);
  const place = gl.getUniformLocation(program, 'colour'), ALL = gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT;
  function paint(red) { colour[0] = red / 255; gl.uniform4fv(place, colour); gl.drawArrays(gl.POINTS, 0, 1); colour[0] = 1 }
  function pixel() { const bytes = new Uint8Array(4); gl.readPixels(4, 4, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, bytes); return bytes[0] }
  function copied() { const pen = new OffscreenCanvas(8, 8).getContext('2d'); pen.drawImage(view, 0, 0); return pen.getImageData(4, 4, 1, 1).data[0] }
</script>";

#[test]
fn of_a_hundred_frames_only_the_one_that_is_looked_at_is_drawn() {
    block_on(async {
        let script = "let frame = 0; (function go() { gl.clear(ALL); paint(++frame); if (frame < 100) requestAnimationFrame(go) })()";
        let mut page = open(&format!("{SCENE}<script>{script}</script>")).await;
        let early = page.screenshot().await.unwrap();
        run(&mut page, "wait: 5s").await.unwrap();
        assert_ne!(page.screenshot().await.unwrap(), early);
        assert_eq!(page.evaluate::<[u32; 2]>("[realDraws, copied()]").await, Ok([2, 100]));
    });
}

#[test]
fn a_picture_is_the_same_as_if_every_call_were_made_at_once() {
    block_on(async {
        let mut page = open(SCENE).await;
        for (calls, red) in [
            ("gl.clear(ALL); paint(10); copied()", 10),
            ("paint(20); gl.clear(gl.DEPTH_BUFFER_BIT); pixel()", 20),
            ("paint(30); gl.enable(gl.SCISSOR_TEST); gl.scissor(0, 0, 1, 1); gl.clear(ALL); gl.disable(gl.SCISSOR_TEST); pixel()", 30),
            ("paint(40); gl.colorMask(false, true, true, true); gl.clear(ALL); gl.colorMask(true, true, true, true); pixel()", 40),
            (
                "const texture = gl.createTexture(), buffer = gl.createFramebuffer(), to = (it) => gl.bindFramebuffer(gl.FRAMEBUFFER, it);
                 gl.bindTexture(gl.TEXTURE_2D, texture); gl.texStorage2D(gl.TEXTURE_2D, 1, gl.RGBA8, 8, 8);
                 to(buffer); gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture, 0);
                 paint(50); to(null); gl.clear(ALL); paint(7); to(buffer); gl.clear(gl.DEPTH_BUFFER_BIT); const kept = pixel();
                 to(null); paint(9); to(buffer); gl.clear(ALL); to(null); kept + pixel()",
                59,
            ),
        ] {
            assert_eq!(page.evaluate::<u32>(calls).await, Ok(red), "{calls}");
        }
    });
}

#[test]
fn the_audio_clock_and_the_end_of_a_note_follow_the_page_clock() {
    check(
        "<p id=out></p><button onclick=audio.suspend()>Pause</button><button onclick=audio.resume()>Go on</button><script>
           const audio = new AudioContext(), tone = audio.createOscillator();
           setInterval(() => out.textContent = `beat ${Math.floor(audio.currentTime / 10)}`, 500);
           tone.onended = () => say(`tone over at ${Math.round(audio.currentTime)}`); tone.start(); tone.stop(20);
           const clip = new AudioBufferSourceNode(audio, { buffer: audio.createBuffer(1, 24000, 8000) });
           clip.onended = () => say(`clip over at ${Math.round(audio.currentTime)}`); clip.start(30);
         </script>",
        "wait: 15s\n see: beat 1\n not_see: over\n wait: 30s\n see: beat 4\n see: tone over at 20\n see: clip over at 33
         click: Pause\n wait: 60s\n see: beat 4\n click: Go on\n wait: 10s\n see: beat 5",
    );
}
