//! A block as a GIF or an MP4, painted in memory: no display is needed.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use organism_base::{Context, Outputs, Result, ensure, files};
use organism_harness::{Detail, Trace};
use rayon::prelude::*;
use resvg::tiny_skia::{
    FillRule, LineCap, LineJoin, Paint, PathBuilder, Pixmap, PixmapPaint, Stroke, Transform,
};

use crate::scene::Stage;
use crate::scene::marks::{FRAME, Mark, PAINTS};

const GAP: u32 = 4;
/// Frames are painted this many at a time.
const BATCH: usize = 32;

#[derive(Clone, Copy)]
pub struct Film {
    /// Of both views together, in pixels.
    pub width: u32,
    /// Frames a second, or the nearest rate that is a whole number of steps.
    pub fps: f64,
}

impl Film {
    /// What to trace of a block of this many steps of this length.
    pub fn detail(&self, steps: u32, step_s: f64) -> Result<Detail> {
        const MAX_FRAMES: u32 = 15_000;
        let stride = (1.0 / (self.fps * step_s)).round().max(1.0) as u32;
        ensure!(
            steps / stride <= MAX_FRAMES,
            "that is {} frames, and the limit for a film is {MAX_FRAMES}; lower --fps",
            steps / stride
        );
        Ok(Detail::OneIn(stride))
    }
}

/// Writes a GIF, or an MP4 if the path ends so, that plays in real time.
pub fn write_animation(path: &Path, trace: &Trace, film: Film) -> Result<()> {
    ensure!(trace.shapes.iter().any(|shapes| !shapes.is_empty()), "this run has no body to film");
    let (stage, frame_s) = (Stage::new(trace), trace.every as f64 * trace.columns.step_s);
    let steps: Vec<usize> = (0..trace.shapes.len()).collect();
    // Video wants even sizes.
    let view = ((film.width - GAP) / 2, ((film.width - GAP) / 2 * 3 / 4).next_multiple_of(2));
    let (width, height) = (2 * view.0 + GAP, view.1);
    let pixels = |step: &usize| {
        picture(stage.views(*step), view).map(Pixmap::take).context("the picture is too large")
    };

    if path.extension().is_some_and(|ending| ending == "mp4") {
        let frames =
            steps.chunks(BATCH).flat_map(|steps| steps.par_iter().map(pixels).collect::<Vec<_>>());
        return write_mp4(path, (width, height), frame_s, frames);
    }
    Outputs::in_folder(files::folder_of(path)).write_with(path, |file| {
        let mut encoder =
            gif::Encoder::new(file, width as u16, height as u16, &[]).context("GIF")?;
        encoder.set_repeat(gif::Repeat::Infinite).context("GIF")?;
        let frame = |step| {
            // Fewer shades along edges leave under 256 colours, which need no search and pack well.
            let mut pixels = pixels(step)?;
            pixels.iter_mut().for_each(|level| *level = *level & 0xf0 | *level >> 4);
            let frame = gif::Frame::from_rgba_speed(width as u16, height as u16, &mut pixels, 10);
            Ok(gif::Frame { delay: (100.0 * frame_s).round() as u16, ..frame })
        };
        for steps in steps.chunks(BATCH) {
            steps
                .par_iter()
                .map(frame)
                .collect::<Result<Vec<_>>>()?
                .iter()
                .try_for_each(|frame| encoder.write_frame(frame).context("GIF"))?;
        }
        encoder.into_inner().map(drop).context("GIF")
    })
}

fn write_mp4(
    path: &Path,
    (width, height): (u32, u32),
    frame_s: f64,
    frames: impl Iterator<Item = Result<Vec<u8>>>,
) -> Result<()> {
    Outputs::in_folder(files::folder_of(path)).write_with(path, |file| {
        let mut ffmpeg = Command::new("ffmpeg")
            .args(["-loglevel", "error", "-f", "rawvideo", "-pixel_format", "rgba"])
            .args(["-video_size", &format!("{width}x{height}"), "-framerate", &(1.0 / frame_s).to_string(), "-i", "-"])
            // Fragmented, because that can be written to a stream.
            .args(["-pix_fmt", "yuv420p", "-movflags", "frag_keyframe+empty_moov", "-f", "mp4", "-"])
            .stdin(Stdio::piped())
            .stdout(file.get_ref().try_clone()?)
            .stderr(Stdio::piped())
            .spawn()
            .context("MP4 needs ffmpeg, which cannot be run (Debian: apt install ffmpeg); GIF needs nothing")?;
        let mut input = ffmpeg.stdin.take().context("ffmpeg has no input")?;
        let sent =
            frames.into_iter().try_for_each(|frame| Result::<_>::Ok(input.write_all(&frame?)?));
        drop(input);
        let output = ffmpeg.wait_with_output()?;
        ensure!(
            output.status.success(),
            "ffmpeg failed: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        );
        sent
    })
}

/// The two views, side by side.
fn picture(views: [Vec<Mark>; 2], (width, height): (u32, u32)) -> Option<Pixmap> {
    let mut both = Pixmap::new(2 * width + GAP, height)?;
    both.fill(resvg::tiny_skia::Color::WHITE);
    for (marks, left) in views.iter().zip([0, width + GAP]) {
        let mut view = Pixmap::new(width, height)?;
        let fit =
            Transform::from_scale(width as f32 / FRAME[0] as f32, height as f32 / FRAME[1] as f32);
        for mark in marks {
            paint(&mut view, mark, fit);
        }
        both.draw_pixmap(
            left as i32,
            0,
            view.as_ref(),
            &PixmapPaint::default(),
            Transform::identity(),
            None,
        );
    }
    Some(both)
}

fn paint(view: &mut Pixmap, mark: &Mark, fit: Transform) -> Option<()> {
    let (mut path, mut paint) = (PathBuilder::new(), Paint::default());
    let [x, y] = *mark.points.first()?;
    // Just off the first point, so that a ball, whose two ends are one, still has a line to draw.
    path.move_to(x as f32 + 0.01, y as f32);
    mark.points.iter().for_each(|&[x, y]| path.line_to(x as f32, y as f32));
    let [red, green, blue, opacity] = PAINTS[mark.paint.place()];
    paint.set_color_rgba8(red, green, blue, opacity);
    let stroke = Stroke {
        width: (mark.width as f32).max(1.0 / fit.sx),
        line_cap: LineCap::Round,
        line_join: LineJoin::Round,
        ..Stroke::default()
    };
    match mark.width > 0.0 {
        true => view.stroke_path(&path.finish()?, &paint, &stroke, fit, None),
        false => view.fill_path(&path.finish()?, &paint, FillRule::Winding, fit, None),
    }
    Some(())
}
