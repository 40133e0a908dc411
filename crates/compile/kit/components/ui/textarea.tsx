import type { ComponentProps } from "react";
import { field } from "@/lib/looks";
import { styled } from "@/lib/styled";

export type TextareaProps = ComponentProps<"textarea">;

export const Textarea = styled("textarea", `${field} block min-h-22 py-2`);
